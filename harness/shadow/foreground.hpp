#pragma once

#include <csignal>

#include "harness/base/process.hpp"

namespace assay {

/// A command that runs as if the user had typed it: on our terminal, with our input and output.
///
/// While it lives, the signals that would end assay are left to the command, so that assay can still write
/// its results. Those from the terminal reach the command anyway, and those from `kill` are passed on.
class Foreground {
 public:
  /// Throws an Error if it cannot start. The program is looked for on the command's own PATH.
  explicit Foreground(const Command& command);
  Foreground(const Foreground&) = delete;
  Foreground& operator=(const Foreground&) = delete;
  ~Foreground();

  /// Readable when `status` has something to do.
  int descriptor() const { return signals_.get(); }

  /// As waitpid gives it, once the command has ended.
  std::optional<int> status();

  bool was_interrupted() const { return interrupted_; }

 private:
  sigset_t mask_before_{};
  Descriptor signals_;
  pid_t process_ = 0;
  bool interrupted_ = false;
};

}  // namespace assay
