#pragma once

#include <functional>

#include "harness/collect/host.hpp"
#include "harness/run/evidence.hpp"
#include "harness/run/queue.hpp"

namespace assay {

struct RoundContext {
  const Plan& plan;
  Host& host;
  Builder& builder;
  RoundQueue& queue;  ///< whose idle threads may help
  std::function<void(const Attempt&)> on_prepared;
  std::function<void(const Attempt&, const Toolchain&, const Evidence&)> on_finished;
};

/// Takes a round through codegen, the compiler and the run, one process at a time on each thread.
///
/// A worker for each file runs eager and generates code for its tests, with its caches warm. Their
/// kernels are compiled together, and run in forks of that worker, so that no kernel can harm it. If a
/// worker is killed while it is idle, its unfinished tests start over.
void perform_round(const Round& round, const RoundContext& context);

/// How the Python package is told of a toolchain.
Json describe(const Toolchain& toolchain);

}  // namespace assay
