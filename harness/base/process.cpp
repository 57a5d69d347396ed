#include "harness/base/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "harness/base/error.hpp"
#include "harness/base/interrupt.hpp"
#include "harness/base/text.hpp"
#include "harness/base/watchdog.hpp"

namespace assay {
namespace {

[[noreturn]] void fail_to(std::string_view action) {
  throw Error(fmt::format("cannot {}: {}", action, std::strerror(errno)),
              "Lower -j, or raise the system's limits.");
}

struct Signal {
  std::string name;
  std::string meaning;
};

const std::map<int, Signal>& known_signals() {
  static const std::map<int, Signal> signals{{SIGSEGV, {"SIGSEGV", "segmentation fault"}},
                                             {SIGABRT, {"SIGABRT", "abort"}},
                                             {SIGFPE, {"SIGFPE", "arithmetic fault"}},
                                             {SIGILL, {"SIGILL", "illegal instruction"}},
                                             {SIGBUS, {"SIGBUS", "bad memory access"}},
                                             {SIGKILL, {"SIGKILL", "from outside, or for lack of memory"}}};
  return signals;
}

double cpu_seconds_of(const rusage& usage) {
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_for(const Command& command) {
  std::vector<std::string> entries{watchdog_mark()};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!command.environment.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : command.environment) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

}  // namespace

Clock::time_point deadline_after(Duration limit) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(std::min(limit, Duration(1e8)));
}

Capture::Capture(size_t kept) : kept_(kept) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_to("make a pipe");
  reader_ = Descriptor(ends[0]);
  writer_ = Descriptor(ends[1]);
  ::fcntl(ends[0], F_SETFL, O_NONBLOCK);
}

bool Capture::read() {
  std::array<char, 65536> buffer;
  for (int turn = 0; reader_ && turn < 16; ++turn) {
    const ssize_t count = ::read(reader_.get(), buffer.data(), buffer.size());
    if (count < 0) break;
    if (count == 0) reader_.close();
    size_ += count;
    (head_.size() < kept_ ? head_ : tail_).append(buffer.data(), count);
    if (tail_.size() > kept_) tail_.erase(0, tail_.size() - kept_);
  }
  return static_cast<bool>(reader_);
}

std::string Capture::take() {
  const size_t lost = std::exchange(size_, 0) - head_.size() - tail_.size();
  if (lost > 0) head_ += fmt::format("\n[{} bytes left out]\n", lost);
  return std::exchange(head_, {}) + std::exchange(tail_, {});
}

pid_t spawn(const Command& command, const Descriptor& output, const Descriptor& extra) {
  const auto program = find_program(command.words.at(0));
  if (!program)
    throw Error(fmt::format("cannot find the program {}", command.words[0]), "Install it, or fix PATH.");
  // Other threads may hold the allocator's lock at the fork, so the child must not allocate.
  std::vector<std::string> words = command.words;
  std::vector<std::string> environment = environment_for(command);
  words[0] = program->string();
  const std::vector<char*> argv = pointers_to(words);
  const std::vector<char*> envp = pointers_to(environment);

  const pid_t child = ::fork();
  if (child < 0) fail_to("start a process");
  ::setpgid(child, child);  // On both sides, so that the group exists whichever runs first.
  if (child > 0) return child;
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  ::dup2(output.get(), STDOUT_FILENO);
  ::dup2(output.get(), STDERR_FILENO);
  if (extra) ::fcntl(::dup2(extra.get(), 3), F_SETFD, 0);
  if (command.folder.empty() || ::chdir(command.folder.c_str()) == 0)
    ::execve(argv[0], argv.data(), envp.data());
  ::_exit(127);
}

bool wait_for_input(std::initializer_list<int> descriptors, Clock::time_point deadline) {
  std::vector<pollfd> watched;
  for (const int descriptor : interrupt_descriptors()) watched.push_back({descriptor, POLLIN, 0});
  for (const int descriptor : descriptors) watched.push_back({descriptor, POLLIN, 0});
  for (auto now = Clock::now(); now < deadline; now = Clock::now()) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - now).count();
    const int ready =
        ::poll(watched.data(), watched.size(), static_cast<int>(std::min<int64_t>(left, 60'000)));
    throw_if_interrupted();
    if (ready > 0) return true;
  }
  return false;
}

std::pair<int, double> finish_process(pid_t child) {
  ::kill(-child, SIGKILL);
  int status = 0;
  rusage usage{};
  while (::wait4(child, &status, 0, &usage) < 0 && errno == EINTR) {
  }
  return {status, cpu_seconds_of(usage)};
}

Completed run_program(const Command& command, Duration limit) {
  const auto deadline = deadline_after(limit);
  Capture capture(command.output_kept);
  const pid_t child = spawn(command, capture.take_writer());
  Completed completed;
  const auto has_ended = [&] {
    siginfo_t ended{};
    return ::waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0;
  };
  try {
    // The pipe alone cannot tell: a program may close it early, or leave it to a server.
    while (!has_ended() && !(completed.timed_out = Clock::now() >= deadline)) {
      const bool open = capture.read();
      wait_for_input({capture.descriptor()}, deadline_after(Duration(open ? 0.2 : 0.001)));
    }
  } catch (const Interrupted&) {
    finish_process(child);
    throw;
  }
  std::tie(completed.status, completed.cpu_seconds) = finish_process(child);
  capture.read();
  completed.output = capture.take();
  return completed;
}

std::string signal_in(int status) {
  if (!WIFSIGNALED(status)) return "";
  const auto known = known_signals().find(WTERMSIG(status));
  return known == known_signals().end() ? fmt::format("signal {}", WTERMSIG(status)) : known->second.name;
}

std::string describe_status(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  const auto known = known_signals().find(WTERMSIG(status));
  return "was killed by " + signal_in(status) +
         (known == known_signals().end() ? "" : " (" + known->second.meaning + ")");
}

std::optional<fs::path> find_program(const std::string& name) {
  const auto folders =
      contains(name, "/") ? std::vector<std::string>{"."} : split(environment_value("PATH"), ':');
  for (const auto& folder : folders) {
    const fs::path path = fs::path(folder) / name;
    if (::access(path.c_str(), X_OK) == 0 && !fs::is_directory(path))
      return fs::absolute(path).lexically_normal();
  }
  return std::nullopt;
}

std::string environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

StrayCatcher::StrayCatcher() {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  post_watchdog();
}

StrayCatcher::~StrayCatcher() {
  // Each one that is killed hands its own children over to us.
  for (bool found = true; found;) {
    found = false;
    std::error_code ignored;
    for (const auto& process : fs::directory_iterator("/proc", ignored)) {
      const auto stray = static_cast<pid_t>(std::strtol(process.path().filename().c_str(), nullptr, 10));
      const pid_t waited = stray > 0 ? ::waitpid(stray, nullptr, WNOHANG) : -1;
      if (waited == 0 && ::kill(stray, SIGKILL) == 0) ::waitpid(stray, nullptr, 0);
      found = found || waited >= 0;
    }
  }
  ::prctl(PR_SET_CHILD_SUBREAPER, 0);
}

double cpu_seconds_so_far() {
  rusage own{};
  rusage children{};
  ::getrusage(RUSAGE_SELF, &own);
  ::getrusage(RUSAGE_CHILDREN, &children);
  return cpu_seconds_of(own) + cpu_seconds_of(children);
}

}  // namespace assay
