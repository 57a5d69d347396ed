#pragma once

#include <string>

#include "harness/base/terminal.hpp"
#include "harness/run/run.hpp"

namespace assay {

/// Shows a run as it goes: a bar with the time left on a terminal, and a line for each result in a log.
class Progress : public Watcher {
 public:
  /// Without a `bar`, it prints a line for each result on a terminal too.
  explicit Progress(bool bar = true) : live_(bar && is_terminal(stdout)) {}
  ~Progress() override { erase_bar(); }

  void on_status(const std::string& text) override;
  void on_start(const RunInfo& info) override;
  void on_resume(std::span<const Result> kept) override;
  void on_progress(double done) override;
  void on_result(const Result& result) override;

 private:
  void erase_bar() const;

  bool live_;
  Clock::time_point start_ = Clock::now();
  size_t planned_ = 0;
  size_t finished_ = 0;
  size_t unexpected_ = 0;
};

/// "42 s", "3 min 05 s" or "1 h 02 min".
std::string format_duration(double seconds);

}  // namespace assay
