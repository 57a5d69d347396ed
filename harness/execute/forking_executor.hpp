#pragma once

#include <functional>

#include "harness/execute/queue.hpp"
#include "harness/execute/test_record.hpp"
#include "harness/process/fork_server.hpp"

namespace assay {

struct BatchContext {
  const Plan& plan;
  ForkServer& server;
  Builder& builder;
  BatchQueue& queue;  ///< whose idle threads may help
  std::function<void(const Attempt&)> on_prepared;
  std::function<void(const Attempt&, const Toolchain&, const TestRecord&)> on_finished;
};

/// Takes a batch through codegen, the compiler and the run, one process at a time on each thread.
///
/// A worker for each file runs eager and generates code for its tests, with its caches warm. Their
/// kernels are compiled together, and run in forks of that worker, so that no kernel can harm it. If a
/// worker is killed while it is idle, its unfinished tests start over.
void run_batch(const Batch& batch, const BatchContext& context);

/// How the Python package is told of a toolchain.
Json describe(const Toolchain& toolchain);

}  // namespace assay
