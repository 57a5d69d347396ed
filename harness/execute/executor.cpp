#include "harness/execute/executor.hpp"

#include "harness/base/error.hpp"
#include "harness/execute/forking_executor.hpp"
#include "harness/execute/persistent_executor.hpp"

namespace assay {

fs::path prover_program() {
  const fs::path program = fs::read_symlink("/proc/self/exe").replace_filename("assay-prove");
  if (fs::exists(program)) return program;
  throw Error(display_path(program) + " is missing", "Build or install assay again, or give --no-prove.");
}

Executor::Executor(const Plan& plan, ForkServer& server, Builder& builder, request::BeginRun options)
    : plan_(plan), server_(server), builder_(builder), scratch_(plan.builder.cache / "inductor") {
  options.scratch = scratch_.path();
  if (plan.device != "cpu")
    options.triton_cache =
        (plan.builder.reuse_kernels ? plan.builder.cache / "kernels" : scratch_.path()) / "triton";
  if (plan.prove) options.prover = prover_program();
  if (plan.prove && plan.builder.reuse_kernels) options.proof_cache = plan.builder.cache / "proofs";
  server.call(options);
}

Executor::~Executor() {
  try {
    server_.call(request::EndRun());
  } catch (...) {  // NOLINT(bugprone-empty-catch)
    // After a signal or its death, the server is of no more use anyway.
  }
}

void Executor::run_all(std::vector<Attempt> attempts, const BatchListener& listener) {
  BatchQueue queue;
  for (Batch& batch : deal(std::move(attempts))) queue.push_back(std::move(batch));
  queue.drain(plan_.jobs, [&](const Batch& batch) { run(batch, queue, listener); });
}

request::BeginRun worker_options(const Plan& plan) {
  return {.wrapper = plan.wrapper,
          .stress = plan.stress,
          .coverage = plan.coverage,
          .static_shapes = plan.static_shapes,
          .config = plan.config};
}

std::unique_ptr<Executor> make_executor(const Plan& plan, ForkServer& server, Builder& builder,
                                        const request::BeginRun& options) {
  if (plan.persistent) return std::make_unique<PersistentExecutor>(plan, server, builder, options);
  return std::make_unique<ForkingExecutor>(plan, server, builder, options);
}

Target target_of(const Toolchain& toolchain) {
  return {toolchain.name, toolchain.compiler, toolchain.isa, toolchain.system};
}

}  // namespace assay
