#include "harness/base/interrupt.hpp"

#include <sys/eventfd.h>

#include <atomic>
#include <csignal>

namespace assay {
namespace {

std::atomic<bool> interrupted{false};
const int wake_up = ::eventfd(0, EFD_CLOEXEC);

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupt(); };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int number : {SIGINT, SIGTERM}) ::sigaction(number, &action, nullptr);
  // Under nohup, a hang-up stays ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) ::sigaction(SIGHUP, &action, nullptr);
}

void interrupt() {
  interrupted = true;
  ::eventfd_write(wake_up, 1);
}

void throw_if_interrupted() {
  if (interrupted) throw Interrupted();
}

int interrupt_descriptor() { return wake_up; }

}  // namespace assay
