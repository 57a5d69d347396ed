#include "harness/base/interrupt.hpp"

#include <sys/eventfd.h>

#include <csignal>
#include <utility>

namespace assay {
namespace {

Cancellation by_signal;
thread_local const Cancellation* of_this_thread = nullptr;

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int) { by_signal.cancel(); };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int number : {SIGINT, SIGTERM}) ::sigaction(number, &action, nullptr);
  // Under nohup, a hang-up stays ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) ::sigaction(SIGHUP, &action, nullptr);
}

Cancellation::Scope::Scope(const Cancellation* followed) : outer_(std::exchange(of_this_thread, followed)) {}

Cancellation::Scope::~Scope() { of_this_thread = outer_; }

Cancellation::Cancellation() : wake_up_(::eventfd(0, EFD_CLOEXEC)) {}

void Cancellation::cancel() {
  cancelled_ = true;
  ::eventfd_write(wake_up_.get(), 1);
}

void throw_if_interrupted() {
  if (by_signal.is_cancelled() || (of_this_thread != nullptr && of_this_thread->is_cancelled()))
    throw Interrupted();
}

std::array<int, 2> interrupt_descriptors() {
  return {by_signal.descriptor(), of_this_thread == nullptr ? -1 : of_this_thread->descriptor()};
}

}  // namespace assay
