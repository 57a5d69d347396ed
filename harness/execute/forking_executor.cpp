#include "harness/execute/forking_executor.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <set>

#include "harness/collect/collection.hpp"
#include "harness/execute/kernel_runs.hpp"

namespace assay {
namespace {

// A further batch costs a worker, and a start of each compiler.
constexpr Duration least_worth_halving{2};

class BatchRunner {
 public:
  BatchRunner(const Batch& batch, const BatchContext& context)
      : batch_(batch), context_(context), kept_(batch.attempts.size()) {
    members_.reserve(batch.attempts.size());
    for (const Attempt& attempt : batch.attempts) members_.push_back({&attempt});
  }

  void perform() {
    for (std::span<Prepared> rest = members_; !rest.empty();) {
      const auto end = std::ranges::find_if(rest, [&](const Prepared& member) {
        return member.attempt->test->file != rest[0].attempt->test->file;
      });
      prepare({rest.begin(), end});
      rest = {end, rest.end()};
    }
    run_ready();
  }

  std::span<const Attempt> kept() const { return std::span(batch_.attempts).first(kept_); }

 private:
  /// Prepares members of one file in one worker, or in more if a test spoils it.
  void prepare(std::span<Prepared> members) {
    if (members.empty() || is_given_away(members[0])) return;
    TestRecord opening;
    auto worker = open_file(members, opening);
    size_t at = 0;
    size_t paused = 0;
    size_t held = 0;
    for (; at < members.size() && !is_given_away(members[at]); ++at) {
      Prepared& member = members[at];
      offer_rest(member);
      member.record = opening;
      opening.seconds = {};
      Fitness fitness = !context_.prepares || opening.is_settled() || member.unshareable
                            ? Fitness::ready
                            : prepare_in(*worker, member);
      if (fitness == Fitness::spoiled) {
        worker.reset();
        for (Prepared& lost : members.first(at)) lost.release();
        const bool is_final = !member.unshareable;
        prepare(members.first(is_final ? at : at + 1));
        if (is_final) ready_.push_back(&member);
        return prepare(members.subspan(at + 1));
      }
      member.worker = worker;
      const bool is_method = !member.attempt->test->qualified.empty();
      if (context_.prepares && is_method && batch_.batching == Batching::together &&
          !member.record.is_settled())
        generate_method(member, context_);
      if (member.generated) {
        paused += member.generated->checks.size() + 1;
        held += member.generated->memory_beyond(*worker);
      }
      if (paused >= 2 * most_waiting || held >= most_held) fitness = Fitness::full;
      context_.listener.on_prepared(*member.attempt);
      if (fitness == Fitness::full) {
        for (Prepared& each : members.first(at + 1)) ready_.push_back(&each);
        worker.reset();
        run_ready();
        return prepare(members.subspan(at + 1));
      }
    }
    for (Prepared& each : members.first(at)) ready_.push_back(&each);
  }

  std::shared_ptr<Worker> open_file(std::span<const Prepared> members, TestRecord& record) {
    const Attempt& first = *members[0].attempt;
    request::OpenFile open{first.test->file, context_.plan.device, context_.plan.seed,
                           target_of(*first.emitter)};
    for (const Toolchain& toolchain : context_.plan.toolchains) {
      if (toolchain.target() == first.emitter->target()) open.toolchains.push_back(target_of(toolchain));
    }
    std::shared_ptr<Worker> worker = context_.server.fork();
    TestRecord loading;
    Exchange exchange(*worker, loading, open, std::max(context_.plan.timeout, least_time_to_load));
    finish(exchange, loading, *first.emitter);
    // Code that a file compiles as it is imported belongs to none of its tests.
    record = {.findings = loading.findings,
              .skip_reason = loading.skip_reason,
              .log = loading.log,
              .seconds = loading.seconds};
    return worker;
  }

  Fitness prepare_in(Worker& worker, Prepared& member) {
    const Test& test = *member.attempt->test;
    Exchange exchange(worker, member.record, request::PrepareTest{test.case_name, test.dtype},
                      context_.plan.timeout);
    if (finish(exchange, member.record, *member.attempt->emitter) == Exchange::State::replied) {
      const Fitness fitness = exchange.reply<request::PrepareTest>();
      member.unshareable = fitness == Fitness::spoiled;
      return fitness;
    }
    // In a dry run the kernels return zeros, so a death there proves nothing about the test.
    member.unshareable = member.record.stage == Stage::dry_run;
    return Fitness::spoiled;
  }

  /// Compiles on demand, for the case that calls `torch.compile` outside its subject.
  Exchange::State finish(Exchange& exchange, TestRecord& record, const Toolchain& toolchain) {
    Exchange::State state{};
    while ((state = exchange.advance()) == Exchange::State::waiting_for_kernel)
      build_kernels(std::array{&record}, toolchain, context_.builder, batch_.batching);
    for (EmittedKernel& kernel : record.kernels) kernel.built.reset();
    return state;
  }

  void run_ready() {
    const auto& toolchains = context_.plan.toolchains;
    context_.queue.share(toolchains.size(),
                         [&](size_t at) { run_prepared(ready_, toolchains[at], batch_.batching, context_); });
    for (Prepared* member : std::exchange(ready_, {})) {
      member->release();
      *member = {member->attempt};
    }
  }

  /// Gives half of the members that are not begun to a thread that has nothing to do.
  void offer_rest(const Prepared& current) {
    begun_ = std::max<size_t>(begun_, &current - members_.data() + 1);
    const size_t rest = kept_ - begun_;
    const Duration pace = (Clock::now() - start_) / begun_;
    if (rest == 0 || pace * rest < least_worth_halving) return;
    const auto given = kept().last((rest + 1) / 2);
    if (context_.queue.offer({{given.begin(), given.end()}, batch_.batching})) kept_ -= given.size();
  }

  bool is_given_away(const Prepared& member) const { return &member >= members_.data() + kept_; }

  const Batch& batch_;
  const BatchContext& context_;
  Clock::time_point start_ = Clock::now();
  size_t begun_ = 0;
  size_t kept_;  ///< the later attempts have gone to other threads
  std::vector<Prepared> members_;
  std::vector<Prepared*> ready_;
};

}  // namespace

std::vector<Batch> ForkingExecutor::deal(std::vector<Attempt> attempts) const {
  return deal_batches(attempts, plan_.jobs, plan_.batched);
}

void ForkingExecutor::run(const Batch& batch, BatchQueue& queue, const BatchListener& listener) {
  const BatchContext context{plan_, server_, builder_, queue, listener, prepares_};
  std::set<std::pair<const Test*, const Toolchain*>> finished;
  std::mutex mutex;
  BatchContext noting = context;
  noting.listener.on_finished = [&](const Attempt& attempt, const Toolchain& toolchain,
                                    const TestRecord& record) {
    std::unique_lock lock(mutex);
    finished.emplace(attempt.test, &toolchain);
    lock.unlock();
    listener.on_finished(attempt, toolchain, record);
  };
  std::optional<BatchRunner> runner(std::in_place, batch, noting);
  try {
    runner->perform();
  } catch (const LostWorker&) {
    const std::span<const Attempt> ours = runner->kept();
    runner.reset();
    // Its tests start over, one by one. If it was the fork server that died, the first of them throws again.
    for (Attempt attempt : ours) {
      std::erase_if(attempt.toolchains,
                    [&](const Toolchain* toolchain) { return finished.contains({attempt.test, toolchain}); });
      if (!attempt.toolchains.empty()) BatchRunner({{attempt}, batch.batching}, context).perform();
    }
  }
}

}  // namespace assay
