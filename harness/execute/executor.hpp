#pragma once

#include <functional>
#include <memory>

#include "harness/execute/queue.hpp"
#include "harness/execute/test_record.hpp"
#include "harness/process/fork_server.hpp"

namespace assay {

/// Is told how the tests of a batch go, on the thread that runs them.
struct BatchListener {
  std::function<void(const Attempt&, const Toolchain&, const TestRecord&)> on_finished;
  std::function<void(const Attempt&)> on_prepared = [](const Attempt&) {};
};

/// Takes tests through eager, the code generator, the compiler and the comparison, in workers.
///
/// While it lives, the fork server holds its options, so there is one at a time for each server.
class Executor {
 public:
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor();

  /// Groups attempts into the batches that suit it.
  virtual std::vector<Batch> deal(std::vector<Attempt> attempts) const = 0;

  /// Several threads may call it at once. The idle threads of the queue may help.
  virtual void run(const Batch& batch, BatchQueue& queue, const BatchListener& listener) = 0;

  /// Deals the attempts, and runs them on the plan's jobs.
  void run_all(std::vector<Attempt> attempts, const BatchListener& listener);

 protected:
  Executor(const Plan& plan, ForkServer& server, Builder& builder, request::BeginRun options);

  const Plan& plan_;
  ForkServer& server_;
  Builder& builder_;

 private:
  TemporaryFolder scratch_;
};

/// The options that a plan gives its workers.
request::BeginRun worker_options(const Plan& plan);

/// The program that proves kernels, which lies beside this one.
fs::path prover_program();

/// A persistent executor if the plan asks for one, or else a forking one. `make_ready` comes first.
std::unique_ptr<Executor> make_executor(const Plan& plan, ForkServer& server, Builder& builder,
                                        const request::BeginRun& options);

/// How Python is told of a toolchain.
Target target_of(const Toolchain& toolchain);

}  // namespace assay
