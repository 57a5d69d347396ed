#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/files.hpp"

// Programs get their arguments as words: nothing passes through a shell.
namespace assay {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::duration<double>;

Clock::time_point deadline_after(Duration limit);

/// A pipe that takes a process's stdout and stderr, and keeps the start and the end of them.
class Capture {
 public:
  static constexpr size_t usual_size = size_t{128} * 1024;

  /// Keeps that many bytes of each end.
  explicit Capture(size_t kept = usual_size);

  /// The end to hand to the process.
  Descriptor take_writer() { return std::move(writer_); }
  int descriptor() const { return reader_.get(); }

  /// Reads what has come, up to a bound. Returns false once every writer has gone.
  bool read();
  size_t size() const { return size_; }
  std::string take();

 private:
  size_t kept_;
  Descriptor reader_;
  Descriptor writer_;
  std::string head_;
  std::string tail_;
  size_t size_ = 0;
};

struct Command {
  std::vector<std::string> words;
  std::map<std::string, std::string> environment;  ///< added to ours
  fs::path folder;                                 ///< by default ours
  size_t output_kept = Capture::usual_size;
};

/// Starts a program in a process group of its own. It is killed when the calling thread ends.
/// `extra`, if open, becomes its descriptor 3.
pid_t spawn(const Command& command, const Descriptor& output, const Descriptor& extra = Descriptor());

/// Waits until a descriptor is readable, and returns false at the deadline. Throws Interrupted.
bool wait_for_input(std::initializer_list<int> descriptors, Clock::time_point deadline);

/// Kills a child's process group, and returns its wait status and the CPU time that it used.
std::pair<int, double> finish_process(pid_t child);

struct Completed {
  int status = 0;  ///< as waitpid gives it
  bool timed_out = false;
  std::string output;
  double cpu_seconds = 0;

  bool succeeded() const { return status == 0 && !timed_out; }
};

Completed run_program(const Command& command, Duration limit);

/// "SIGSEGV", or "" if no signal ended the process.
std::string signal_in(int status);

/// "was killed by SIGSEGV (segmentation fault)" or "exited with status 3".
std::string describe_status(int status);

/// Where a program is: on PATH, or at that path if the name has a slash.
std::optional<fs::path> find_program(const std::string& name);

/// The value of an environment variable, or "".
std::string environment_value(const char* name);

/// While this lives, processes that lose their parent become ours; as it ends, they are killed.
class StrayCatcher {
 public:
  StrayCatcher();
  StrayCatcher(const StrayCatcher&) = delete;
  StrayCatcher& operator=(const StrayCatcher&) = delete;
  ~StrayCatcher();
};

/// The CPU time of this process and of all descendants that have ended.
double cpu_seconds_so_far();

}  // namespace assay
