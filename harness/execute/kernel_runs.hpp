#pragma once

#include <memory>
#include <span>

#include "harness/execute/executor.hpp"

// The second half of a batch in a `ForkingExecutor`: compiling its kernels, and running them in forks.
namespace assay {

struct BatchContext {
  const Plan& plan;
  ForkServer& server;
  Builder& builder;
  BatchQueue& queue;  ///< whose idle threads may help
  BatchListener listener;
};

/// A test that has been through its worker, as far as it could go there.
struct Prepared {
  const Attempt* attempt = nullptr;
  TestRecord record;
  std::shared_ptr<Worker> worker;
  bool unshareable = false;  ///< it harmed a worker, so it does everything in its own fork
};

/// Builds those of the kernels that are not built yet.
void build_kernels(std::span<TestRecord* const> tests, const Toolchain& toolchain, Builder& builder,
                   Batching batching);

/// Compiles, runs and reports those of the tests that are meant for the toolchain. Several threads may do
/// so at once for the same tests, each with another toolchain.
void run_prepared(std::span<Prepared* const> tests, const Toolchain& toolchain, Batching batching,
                  const BatchContext& context);

}  // namespace assay
