#pragma once

#include "harness/execute/executor.hpp"

namespace assay {

/// Runs each batch in forks of the fork server, one process at a time on each thread.
///
/// A worker for each file runs eager and generates code for its tests, with its caches warm. Their
/// kernels are compiled together, and run in forks of that worker, so that no kernel can harm it. If a
/// worker is killed while it is idle, its unfinished tests start over.
class ForkingExecutor : public Executor {
 public:
  ForkingExecutor(const Plan& plan, ForkServer& server, Builder& builder, const request::BeginRun& options)
      : Executor(plan, server, builder, options), prepares_(!options.trial) {}

  std::vector<Batch> deal(std::vector<Attempt> attempts) const override;
  void run(const Batch& batch, BatchQueue& queue, const BatchListener& listener) override;

 private:
  bool prepares_;
};

}  // namespace assay
