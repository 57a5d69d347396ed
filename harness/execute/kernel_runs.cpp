#include "harness/execute/kernel_runs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <list>

namespace assay {
namespace {

// Some five seconds of gcc's time, of which its start takes one.
constexpr size_t least_bytes_in_part = 160'000;

size_t bytes_to_build(const TestRecord& record) {
  size_t bytes = 0;
  for (const EmittedKernel& kernel : record.kernels) bytes += kernel.built ? 0 : kernel.source.size();
  return bytes;
}

/// Runs the kernels of a worker's tests one after another in one fork of it, which saves a fork for each.
///
/// Only a pass is taken on trust. A failure ends the fork, and is tried again alone.
class SharedFork {
 public:
  SharedFork(Worker& worker, Duration timeout) : worker_(worker), timeout_(timeout) {}

  bool is_of(const Worker& worker) const { return &worker == &worker_; }

  /// Runs a test whose kernels are built. Returns nothing if it asks for another kernel.
  std::optional<TestRecord> run(const request::RunTest& name, const TestRecord& prepared);

 private:
  struct Entry {
    request::RunTest name;
    TestRecord prepared;
  };

  struct Try {
    std::optional<TestRecord> record;
    bool passed = false;
  };

  Try run_in(Worker& fork, const Entry& test) const;
  Try run_after(std::span<const Entry> earlier, const Entry& test) const;
  std::optional<TestRecord> judge_failure(TestRecord failure, std::span<const Entry> earlier,
                                          const Entry& test) const;
  std::span<const Entry> narrow_down(std::span<const Entry> earlier, const Entry& test) const;

  Worker& worker_;
  Duration timeout_;
  std::unique_ptr<Worker> fork_;
  std::vector<Entry> passed_;  ///< in `fork_`
};

std::optional<TestRecord> SharedFork::run(const request::RunTest& name, const TestRecord& prepared) {
  Entry test{name, prepared};
  if (!fork_) fork_ = worker_.fork();
  Try first = run_in(*fork_, test);
  if (first.passed) {
    passed_.push_back(std::move(test));
    return std::move(first.record);
  }
  fork_.reset();
  const std::vector<Entry> earlier = std::exchange(passed_, {});
  if (!first.record || earlier.empty()) return std::move(first.record);
  return judge_failure(std::move(*first.record), earlier, test);
}

SharedFork::Try SharedFork::run_in(Worker& fork, const Entry& test) const {
  TestRecord record = test.prepared;
  if (Exchange(fork, record, test.name, timeout_).advance() == Exchange::State::waiting_for_kernel) {
    return {};
  }
  const bool passed = record.findings == test.prepared.findings && record.skip_reason.empty();
  return {std::move(record), passed};
}

SharedFork::Try SharedFork::run_after(std::span<const Entry> earlier, const Entry& test) const {
  const auto fork = worker_.fork();
  for (const Entry& other : earlier) {
    if (!run_in(*fork, other).passed) return {};
  }
  return run_in(*fork, test);
}

/// The earlier tests are named only if it fails after them every time, and never without them. The failure
/// stands either way: a program that ran both kernels would meet it too.
std::optional<TestRecord> SharedFork::judge_failure(TestRecord failure, std::span<const Entry> earlier,
                                                    const Entry& test) const {
  constexpr int confirmations = 2;
  for (int count = 0; count < confirmations; ++count) {
    Try alone = run_after({}, test);
    if (!alone.passed) return std::move(alone.record);
  }
  for (int count = 0; count < confirmations; ++count) {
    if (run_after(earlier, test).passed) return failure;
  }
  std::vector<std::string> suspects;
  for (const Entry& other : narrow_down(earlier, test)) suspects.push_back(other.name.case_name);
  for (Finding& finding : std::span(failure.findings).subspan(test.prepared.findings.size())) {
    finding.message =
        fmt::format("only in a process that has run {}: {}", fmt::join(suspects, ", "), finding.message);
    finding.detail += "\nIt passes alone. --toolchain clang-asan may show a stray write of the earlier test.";
  }
  return failure;
}

/// Halves the earlier tests for as long as one half still does the harm.
std::span<const SharedFork::Entry> SharedFork::narrow_down(std::span<const Entry> earlier,
                                                           const Entry& test) const {
  while (earlier.size() > 1) {
    const auto front = earlier.first(earlier.size() / 2);
    const auto back = earlier.subspan(front.size());
    if (!run_after(back, test).passed) {
      earlier = back;
    } else if (!run_after(front, test).passed) {
      earlier = front;
    } else {
      break;
    }
  }
  return earlier;
}

request::RunTest run_request(const Prepared& test) {
  return {test.attempt->test->case_name, test.attempt->test->dtype};
}

/// A test on one toolchain.
struct Run {
  const Prepared* test;
  TestRecord record;
  std::unique_ptr<Worker> fork;
  std::optional<Exchange> exchange;
  std::span<const std::unique_ptr<Worker>> checks;  ///< of a `GeneratedMethod`: those that are left
};

class Runs {
 public:
  Runs(const Toolchain& toolchain, Batching batching, const BatchContext& context)
      : toolchain_(toolchain), batching_(batching), context_(context) {}

  void add(const Prepared& test) {
    Run& run = runs_.emplace_back(Run{&test, test.generated ? test.generated->record : test.record});
    if (test.generated) run.checks = test.generated->checks;
    Seconds& seconds = run.record.seconds;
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
          context_.listener.on_finished(*run->test->attempt, toolchain_, run->record);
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
    if (!run.exchange && run.test->generated && run_checks(run)) return true;
    if (!run.exchange) {
      if (run.record.is_settled() || run_in_shared_fork(run)) return true;
      run.fork = run.test->worker->fork();
      run.exchange.emplace(*run.fork, run.record, run_request(*run.test), context_.plan.timeout);
    }
    return run.exchange->advance() != Exchange::State::waiting_for_kernel;
  }

  /// Returns false, with the run as it was before the method, if the method has to hear of an outcome.
  bool run_checks(Run& run) {
    for (const auto& paused : std::exchange(run.checks, {})) {
      const auto fork = run.test->attempt->toolchains.size() > 1 ? paused->fork() : nullptr;
      Exchange exchange(fork ? *fork : *paused, run.record, context_.plan.timeout);
      Exchange::State state{};
      while ((state = exchange.advance()) == Exchange::State::waiting_for_kernel)
        build_kernels(std::array{&run.record}, toolchain_, context_.builder, batching_);
      if (state == Exchange::State::died) break;
      if (!exchange.reply<request::GenerateTest>()) {
        run.record = run.test->record;
        return false;
      }
    }
    return true;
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
    std::optional<TestRecord> record = shared_->run(run_request(*run.test), run.record);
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

size_t GeneratedMethod::memory_beyond(const Worker& worker) const {
  const size_t base = worker.memory();
  size_t bytes = std::max(method->memory(), base) - base;
  for (const auto& check : checks) bytes += std::max(check->memory(), base) - base;
  return bytes;
}

void generate_method(Prepared& test, const BatchContext& context) {
  auto generated = std::make_unique<GeneratedMethod>(GeneratedMethod{test.worker->fork(), {}, test.record});
  Worker& method = *generated->method;
  const Test& name = *test.attempt->test;
  Exchange exchange(method, generated->record, request::GenerateTest{name.case_name, name.dtype},
                    context.plan.timeout);
  Exchange::State state{};
  const auto has_room = [&] {
    const size_t count = generated->checks.size();
    return count == 0 || (count < 2 * most_waiting && generated->memory_beyond(*test.worker) < 2 * most_held);
  };
  while ((state = exchange.advance()) == Exchange::State::paused && has_room()) {
    generated->checks.push_back(method.fork());
    method.answer(false);
  }
  if (state != Exchange::State::replied || !exchange.reply<request::GenerateTest>()) return;
  // A method that fails after a check may have missed something that only real kernels do.
  const bool is_in_doubt = generated->record.is_settled() && !generated->checks.empty();
  if (!is_in_doubt && !generated->record.built_by_inductor) test.generated = std::move(generated);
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
