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
  bool prepares;  ///< if not, all of a test runs in its own fork
};

/// A test method that has run to its end without running a kernel, and so serves every toolchain.
struct GeneratedMethod {
  std::unique_ptr<Worker> method;
  std::vector<std::unique_ptr<Worker>> checks;  ///< its forks, each paused before the kernels of one check
  TestRecord record;

  /// The bytes that its processes have gained since they were forked from that worker.
  size_t memory_beyond(const Worker& worker) const;
};

/// A test that has been through its worker, as far as it could go there.
struct Prepared {
  const Attempt* attempt = nullptr;
  TestRecord record;
  std::shared_ptr<Worker> worker;
  bool unshareable = false;  ///< it harmed a worker, so it does everything in its own fork
  std::unique_ptr<GeneratedMethod> generated;

  /// Ends its processes, forks before their parents.
  void release() {
    generated.reset();
    worker.reset();
  }
};

/// Generates the code of a test method once for all its toolchains, and for one batch. It gives up, and each
/// toolchain runs the method for itself, if the method's own code needs a kernel or if it makes too many
/// checks, or too large ones.
void generate_method(Prepared& test, const BatchContext& context);

/// Forks that have generated code and wait for the compiler, each with some 50 MiB of its own.
constexpr size_t most_waiting = 16;

/// The bytes that such forks may keep in large tensors.
constexpr size_t most_held = size_t{768} << 20;

/// Builds those of the kernels that are not built yet.
void build_kernels(std::span<TestRecord* const> tests, const Toolchain& toolchain, Builder& builder,
                   Batching batching);

/// Compiles, runs and reports those of the tests that are meant for the toolchain. Several threads may do
/// so at once for the same tests, each with another toolchain.
void run_prepared(std::span<Prepared* const> tests, const Toolchain& toolchain, Batching batching,
                  const BatchContext& context);

}  // namespace assay
