#include "harness/shadow/foreground.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <array>
#include <cstring>

#include "harness/base/error.hpp"

namespace assay {
namespace {

/// In the new process. Returns the error number if it fails.
int become(const Command& command, const sigset_t& mask) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::sigprocmask(SIG_SETMASK, &mask, nullptr);
  for (const auto& [name, value] : command.environment) ::setenv(name.c_str(), value.c_str(), 1);
  std::vector<std::string> words = command.words;
  std::vector<char*> pointers(words.size() + 1);
  for (size_t at = 0; at < words.size(); ++at) pointers[at] = words[at].data();
  ::execvp(pointers[0], pointers.data());
  return errno;
}

}  // namespace

Foreground::Foreground(const Command& command) {
  sigset_t taken;
  ::sigemptyset(&taken);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD})
    ::sigaddset(&taken, number);
  ::sigprocmask(SIG_BLOCK, &taken, &mask_before_);
  signals_ = Descriptor(::signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK));

  std::array<int, 2> ends{};
  process_ = ::pipe2(ends.data(), O_CLOEXEC) == 0 ? ::fork() : -1;
  if (process_ < 0) throw Error(fmt::format("cannot start a process: {}", std::strerror(errno)));
  const Descriptor reader(ends[0]);
  Descriptor writer(ends[1]);
  int failure = 0;
  if (process_ == 0) {
    failure = become(command, mask_before_);
    ::_exit(::write(writer.get(), &failure, sizeof failure) > 0 ? 127 : 126);
  }
  writer.close();
  if (::read(reader.get(), &failure, sizeof failure) <= 0) return;
  ::waitpid(process_, nullptr, 0);
  throw Error(fmt::format("cannot run {}: {}", command.words[0], std::strerror(failure)),
              "Give the command as you would type it, such as `assay exec -- python train.py`.");
}

Foreground::~Foreground() { ::sigprocmask(SIG_SETMASK, &mask_before_, nullptr); }

std::optional<int> Foreground::status() {
  int status = 0;
  const bool ended = ::waitpid(process_, &status, WNOHANG) == process_;
  for (signalfd_siginfo signal{}; ::read(signals_.get(), &signal, sizeof signal) > 0;) {
    const auto number = static_cast<int>(signal.ssi_signo);
    if (number == SIGCHLD) continue;
    interrupted_ = interrupted_ || number == SIGINT || number == SIGTERM;
    if (!ended && signal.ssi_code != SI_KERNEL) ::kill(process_, number);
  }
  if (!ended && ::waitpid(process_, &status, WNOHANG) != process_) return std::nullopt;
  return status;
}

}  // namespace assay
