#include "harness/execute/prepared.hpp"

#include <algorithm>
#include <list>

#include "harness/execute/exchange.hpp"
#include "harness/execute/shared_fork.hpp"

namespace assay {
namespace {

// Forks that have generated code and wait for the compiler, each with some 50 MiB of its own.
constexpr size_t most_waiting = 16;
// Some five seconds of gcc's time, of which its start takes one.
constexpr size_t least_bytes_in_part = 160'000;

size_t bytes_to_build(const TestRecord& record) {
  size_t bytes = 0;
  for (const EmittedKernel& kernel : record.kernels) bytes += kernel.built ? 0 : kernel.source.size();
  return bytes;
}

/// A test on one toolchain.
struct Run {
  const Prepared* test;
  TestRecord record;
  std::unique_ptr<Worker> fork;
  std::optional<Exchange> exchange;
};

class Runs {
 public:
  Runs(const Toolchain& toolchain, Batching batching, const BatchContext& context)
      : toolchain_(toolchain), batching_(batching), context_(context) {}

  void add(const Prepared& test) {
    Seconds& seconds = runs_.emplace_back(Run{&test, test.record}).record.seconds;
    const auto sharers = static_cast<double>(test.attempt->toolchains.size());
    seconds = {.eager = seconds.eager / sharers, .codegen = seconds.codegen / sharers};
  }

  /// A run that generates code as it goes stops at its first kernel. Those that wait share the next batch.
  void finish_all() {
    while (!runs_.empty()) {
      const auto batches = cut_batches();
      context_.queue.share(batches.size(), [&](size_t at) {
        build_kernels(batches[at], toolchain_, context_.builder, batching_);
      });
      size_t waiting = 0;
      for (auto run = runs_.begin(); run != runs_.end() && waiting < most_waiting;) {
        if (advance(*run)) {
          run->fork.reset();
          context_.on_finished(*run->test->attempt, toolchain_, run->record);
          run = runs_.erase(run);
        } else {
          ++waiting;
          ++run;
        }
      }
    }
  }

 private:
  /// One batch is cheapest. But at the end of a run, other threads would be idle while a large one compiles.
  std::vector<std::vector<TestRecord*>> cut_batches() {
    size_t total = 0;
    for (const Run& run : runs_) total += bytes_to_build(run.record);
    const bool may_get_help =
        context_.plan.toolchains.size() == 1 && context_.queue.attempts_waiting() < runs_.size();
    const size_t count =
        std::clamp<size_t>(total / least_bytes_in_part, 1, may_get_help ? context_.plan.jobs : 1);
    std::vector<std::vector<TestRecord*>> batches(count);
    size_t before = 0;
    for (Run& run : runs_) {
      batches[before * count / (total + 1)].push_back(&run.record);
      before += bytes_to_build(run.record);
    }
    return batches;
  }

  /// Returns whether the run is over.
  bool advance(Run& run) {
    if (!run.exchange) {
      if (run.record.is_settled() || run_in_shared_fork(run)) return true;
      run.fork = run.test->worker->fork();
      run.exchange.emplace(*run.fork, run.record, "assay.worker:run", name_test(*run.test->attempt),
                           context_.plan.timeout);
    }
    return run.exchange->advance() != Exchange::State::waiting_for_kernel;
  }

  /// Only for a test whose own code has run in the worker without harm. A driver is never shared, as a
  /// sanitizer reports each fault once in a process.
  bool run_in_shared_fork(Run& run) {
    if (run.test->unshareable || run.record.graphs.empty() || toolchain_.is_foreign() ||
        batching_ == Batching::alone) {
      return false;
    }
    Worker& worker = *run.test->worker;
    if (!shared_ || !shared_->is_of(worker)) shared_.emplace(worker, context_.plan.timeout);
    std::optional<TestRecord> record = shared_->run(name_test(*run.test->attempt), run.record);
    if (record) run.record = std::move(*record);
    return record.has_value();
  }

  const Toolchain& toolchain_;
  Batching batching_;
  const BatchContext& context_;
  std::list<Run> runs_;
  std::optional<SharedFork> shared_;
};

}  // namespace

Json name_test(const Attempt& attempt) {
  return {{"case", attempt.test->case_name}, {"dtype", attempt.test->dtype}};
}

void build_kernels(std::span<TestRecord* const> tests, const Toolchain& toolchain, Builder& builder,
                   Batching batching) {
  std::vector<Kernel> kernels;
  std::vector<std::pair<TestRecord*, EmittedKernel*>> owners;
  for (TestRecord* record : tests) {
    for (EmittedKernel& kernel : record->kernels) {
      if (kernel.built) continue;
      kernels.push_back(kernel.for_toolchain(toolchain.name));
      owners.emplace_back(record, &kernel);
    }
  }
  std::vector<Built> built = builder.build(toolchain, kernels, batching);
  for (size_t at = 0; at < built.size(); ++at) {
    owners[at].first->seconds.compile += built[at].cpu_seconds;
    owners[at].second->built = std::move(built[at]);
  }
}

void run_prepared(std::span<Prepared* const> tests, const Toolchain& toolchain, Batching batching,
                  const BatchContext& context) {
  Runs runs(toolchain, batching, context);
  for (const Prepared* test : tests) {
    if (std::ranges::count(test->attempt->toolchains, &toolchain) > 0) runs.add(*test);
  }
  runs.finish_all();
}

}  // namespace assay
