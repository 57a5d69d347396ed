#pragma once

#include "harness/changes/recording.hpp"
#include "harness/execute/plan.hpp"
#include "harness/model/stored_run.hpp"
#include "harness/process/fork_server.hpp"
#include "harness/store/output.hpp"
#include "harness/table/expectations.hpp"

namespace assay {

/// Is told how a run goes, by one thread at a time.
class Watcher {
 public:
  virtual ~Watcher() = default;
  virtual void on_status(const std::string& text) = 0;
  virtual void on_start(const RunInfo& info) = 0;
  /// Follows `on_start` with the results that are kept of an earlier run.
  virtual void on_resume(std::span<const Result> /*kept*/) {}
  /// The part of the work that is done, from 0 to 1.
  virtual void on_progress(double done) = 0;
  virtual void on_result(const Result& result) = 0;
};

/// Runs and judges every test on every toolchain, and writes each result as it comes. An unexpected
/// result is rerun alone first. An interrupt ends the run with the state "interrupted".
/// `Plan::fail_fast` ends it with "stopped", and the fork server can serve another run.
/// If all results are reused, it does not import PyTorch.
RunInfo run_tests(const Plan& plan, const Expectations& expectations, ForkServer& server, Output& output,
                  Recording& recording, Watcher& watcher);

}  // namespace assay
