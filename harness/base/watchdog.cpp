#include "harness/base/watchdog.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>

#include <array>
#include <csignal>
#include <fstream>
#include <random>

#include "harness/base/files.hpp"

namespace assay {
namespace {

/// The processes in /proc, or the descriptors in /proc/self/fd.
std::vector<int> numbers_in(const fs::path& folder) {
  std::vector<int> numbers;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.find_first_not_of("0123456789") == std::string::npos) numbers.push_back(std::stoi(name));
  }
  return numbers;
}

bool carries(pid_t process, const std::string& mark) {
  std::ifstream environment(fmt::format("/proc/{}/environ", process));
  for (std::string entry; std::getline(environment, entry, '\0');) {
    if (entry == mark) return true;
  }
  return false;
}

[[noreturn]] void keep_watch(int lifeline, const std::string& mark) noexcept {
  // Out of reach of what is sent to our process group, or to our name.
  ::setsid();
  ::prctl(PR_SET_NAME, "watchdog");
  // It must hold no lock, and no pipe that someone reads to its end.
  for (const int descriptor : numbers_in("/proc/self/fd")) {
    if (descriptor != lifeline) ::close(descriptor);
  }
  for (char none = 0; ::read(lifeline, &none, 1) < 0 && errno == EINTR;) {
  }
  // One may fork, or be amid an exec, just as it is looked at.
  for (int quiet_rounds = 0; quiet_rounds < 2; ::usleep(50'000)) {
    ++quiet_rounds;
    for (const pid_t process : numbers_in("/proc")) {
      if (carries(process, mark) && ::kill(process, SIGKILL) == 0) quiet_rounds = 0;
    }
  }
  ::_exit(0);
}

}  // namespace

void post_watchdog() {
  // Nothing is written to it: it closes as this process ends, and reports an error once the watchdog has.
  static Descriptor lifeline;
  if (pollfd state{lifeline.get(), 0, 0}; lifeline && ::poll(&state, 1, 0) == 0) return;
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return;  // Starting the first program will fail too, and say why.
  const Descriptor watched(ends[0]);
  lifeline = Descriptor(ends[1]);
  const std::string& mark = watchdog_mark();
  if (::fork() == 0) keep_watch(watched.get(), mark);
}

const std::string& watchdog_mark() {
  // Unique in its name, so that an assay that another has started passes on both marks.
  static const std::string mark = fmt::format("ASSAY_RUN_{}_{:08X}=1", ::getpid(), std::random_device()());
  return mark;
}

}  // namespace assay
