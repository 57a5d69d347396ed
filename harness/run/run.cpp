#include "harness/run/run.hpp"

#include <algorithm>
#include <set>

#include "harness/base/interrupt.hpp"
#include "harness/changes/reuse.hpp"
#include "harness/execute/build_result.hpp"
#include "harness/execute/executor.hpp"
#include "harness/execute/readiness.hpp"
#include "harness/run/reach.hpp"
#include "harness/shadow/program_runner.hpp"

namespace assay {
namespace {

// About this much of a test's time goes into codegen. It only steadies the progress bar.
constexpr double share_of_preparing = 0.5;

class Scheduler {
 public:
  Scheduler(const Plan& plan, const Expectations& expectations, ForkServer& server, Output& output,
            Recording& recording, Watcher& watcher)
      : plan_(plan),
        expectations_(expectations),
        server_(server),
        output_(output),
        recording_(recording),
        watcher_(watcher),
        builder_(plan.builder) {}

  RunInfo run() {
    if (plan_.resumed) {
      info_ = plan_.resumed->info;
      info_.import_seconds = info_.warm_up_seconds = 0;
      for (const Result& result : plan_.resumed->results)
        kept_.emplace(result.case_name, result.configuration.dtype, result.configuration.toolchain);
    }
    const bool has_work = !plan_.resumed || has_work_for_workers();
    if (has_work || server_.has_pytorch()) start_executor();
    begin(plan_.resumed && (!plan_.resumed->is_new_run || (!has_work && repeats(plan_.resumed->info))));
    deal(plan_attempts());
    try {
      if (!stopped_) queue_.drain(plan_.jobs, [&](const Batch& batch) { perform(batch); });
      info_.state = RunState::complete;
    } catch (const Interrupted&) {
      info_.state = RunState::interrupted;
      if (stopped_) first_attempts_.clear();
      for (auto& [key, result] : first_attempts_) {
        result.notes.emplace_back("the run was interrupted before this was confirmed alone");
        publish(key, result);
      }
    }
    if (stopped_) info_.state = published_ == to_publish_ ? RunState::complete : RunState::stopped;
    recording_.end(output_.files());
    if (plan_.coverage) output_.write_coverage(coverage_);
    return info_;
  }

 private:
  using Key = std::pair<const Test*, const Toolchain*>;

  void start_executor() {
    info_ = make_ready(plan_, server_, builder_, [&](const std::string& text) { watcher_.on_status(text); });
    const StartupSeconds startup = server_.call(request::TimeStartup());
    info_.import_seconds = startup.imports;
    info_.warm_up_seconds = startup.warm_up;
    if (plan_.coverage) list_inventory();
    executor_ = make_executor(plan_, server_, builder_, worker_options(plan_));
    if (std::ranges::any_of(plan_.tests, runs_as_program)) programs_.emplace(plan_, server_, builder_);
    recording_.add_server(server_.call(request::ListUsed()));
  }

  bool has_work_for_workers() const {
    return std::ranges::any_of(plan_.tests, [&](const Test& test) {
      return std::ranges::any_of(plan_.toolchains, [&](const Toolchain& toolchain) {
        return !kept_.contains({test.case_name, test.dtype, toolchain.name}) &&
               !needs_no_worker(test, toolchain, blank_result(plan_, info_, test, toolchain), expectations_);
      });
    });
  }

  void list_inventory() {
    coverage_.torch = info_.torch;
    for (const auto& [group, items] : server_.call(request::ListInventory())) {
      for (const auto& [name, reason] : items) coverage_.groups[group][name].out_of_reach = reason;
    }
  }

  bool repeats(const RunInfo& last) const {
    return last.state == RunState::complete && last.selection == plan_.selection &&
           last.shard == plan_.shard && last.planned == plan_.tests.size() * plan_.toolchains.size();
  }

  /// A run that `goes_on` leaves the last one's emitted code where it is, and pushes out no previous run.
  void begin(bool goes_on) {
    describe_call(plan_, info_);
    for (size_t at = 0; at < info_.toolchains.size(); ++at)
      info_.toolchains[at].preset = plan_.toolchains.at(at).preset;
    to_publish_ = info_.planned;
    goes_on ? output_.resume(info_, plan_.resumed->results) : output_.begin(info_);
    recording_.begin(output_.files());
    watcher_.on_start(info_);
    if (!plan_.resumed) return;
    if (!goes_on) {
      std::vector<Result> reused = plan_.resumed->results;
      output_.copy_artifacts(output_.replaced_run(), reused);
      for (const Result& result : reused) output_.append(result);
    }
    to_publish_ -= kept_.size();
    if (plan_.coverage) coverage_.merge(plan_.resumed->coverage);
    watcher_.on_resume(plan_.resumed->results);
  }

  /// Urgent tests do not wait for the codegen of a whole batch of others.
  void deal(std::vector<Attempt> attempts) {
    if (attempts.empty()) return;
    for (Batch& batch : take_program_batches(attempts)) queue_.push_back(std::move(batch));
    const auto rest = std::ranges::stable_partition(
        attempts, [&](const Attempt& attempt) { return attempt.test < plan_.tests.data() + plan_.urgent; });
    for (const auto& part :
         {std::vector(attempts.begin(), rest.begin()), std::vector(rest.begin(), rest.end())}) {
      for (Batch& batch : executor_->deal(part)) queue_.push_back(std::move(batch));
    }
  }

  /// Settles what needs no worker, and groups the rest by target.
  std::vector<Attempt> plan_attempts() {
    std::vector<Attempt> attempts;
    for (const Attempt& target : group_by_target(plan_, all_toolchains(plan_))) {
      for (const Test& test : plan_.tests) {
        Attempt attempt{&test, target.emitter};
        for (const Toolchain* toolchain : target.toolchains) {
          if (kept_.contains({test.case_name, test.dtype, toolchain->name})) continue;
          if (!settle_without_running(test, *toolchain)) attempt.toolchains.push_back(toolchain);
        }
        if (!attempt.toolchains.empty()) attempts.push_back(std::move(attempt));
      }
    }
    return attempts;
  }

  bool settle_without_running(const Test& test, const Toolchain& toolchain) {
    Result result = blank_result(plan_, info_, test, toolchain);
    if (!expectations_.skips(result)) {
      TestRecord record{.skip_reason = test.skip_reason.empty() ? toolchain.skip_reason : test.skip_reason};
      if (!test.load_failure && record.skip_reason.empty()) return false;
      if (test.load_failure) record.add(*test.load_failure);
      build_result(record, result);
      output_.write_artifacts(record, toolchain, result);
    }
    expectations_.judge(result);
    publish({&test, &toolchain}, result);
    return true;
  }

  void perform(const Batch& batch) {
    const BatchListener listener{std::bind_front(&Scheduler::finish, this),
                                 std::bind_front(&Scheduler::note_prepared, this)};
    if (programs_ && runs_as_program(*batch.attempts.at(0).test)) return programs_->run(batch, listener);
    executor_->run(batch, queue_, listener);
  }

  void note_prepared(const Attempt& attempt) {
    const std::lock_guard lock(mutex_);
    for (const Toolchain* toolchain : attempt.toolchains) prepared_.emplace(attempt.test, toolchain);
    show_progress();
  }

  void finish(const Attempt& attempt, const Toolchain& toolchain, const TestRecord& record) {
    Result result = blank_result(plan_, info_, *attempt.test, toolchain);
    build_result_within_reach(record, toolchain, result);
    std::unique_lock lock(mutex_);
    if (stopped_) return;
    const Words& flags = info_.toolchains.at(&toolchain - plan_.toolchains.data()).flags;
    // On a GPU the toolchain is Triton, and another builds any C++ kernel.
    const Toolchain& compiler = plan_.persistent ? plan_.host_compiler : toolchain;
    recording_.add_test(*attempt.test, toolchain, compiler, flags, record, builder_);
    output_.write_artifacts(record, compiler, result);
    for (const auto& [group, name] : record.exercised) coverage_.credit(group, name, result.case_name);
    const Key key{attempt.test, &toolchain};
    const auto first = first_attempts_.extract(key);
    if (first) result = combine_attempts(std::move(first.mapped()), std::move(result));
    judge_within_reach(expectations_, toolchain, result);
    if (result.expected || first || plan_.debug) return publish(key, result);

    // How a kernel was compiled has no bearing on whether it is dynamic.
    const bool only_static = !result.failures.empty() && !result.entry &&
                             std::ranges::all_of(result.failures, is_about_dynamic_code);
    Batch rerun{{{attempt.test, attempt.emitter, {&toolchain}}},
                only_static && plan_.batched ? Batching::together : Batching::alone};
    first_attempts_.emplace(key, std::move(result));
    if (!plan_.fail_fast) return queue_.push_front(std::move(rerun));
    // The rest of this batch is not waited for.
    lock.unlock();
    perform(rerun);
  }

  void publish(const Key& key, const Result& result) {
    output_.append(result);
    prepared_.erase(key);
    ++published_;
    watcher_.on_result(result);
    show_progress();
    if (plan_.fail_fast && !result.expected) {
      stopped_ = true;
      queue_.cancel();
    }
  }

  void show_progress() {
    watcher_.on_progress(
        (static_cast<double>(published_) + share_of_preparing * static_cast<double>(prepared_.size())) /
        static_cast<double>(to_publish_));
  }

  const Plan& plan_;
  const Expectations& expectations_;
  ForkServer& server_;
  Output& output_;
  Recording& recording_;
  Watcher& watcher_;
  Builder builder_;
  std::unique_ptr<Executor> executor_;
  std::optional<ProgramRunner> programs_;
  BatchQueue queue_;
  RunInfo info_;
  std::set<std::tuple<std::string, std::string, std::string>> kept_;  ///< case, dtype and toolchain
  size_t to_publish_ = 0;

  std::mutex mutex_;
  std::map<Key, Result> first_attempts_;
  std::set<Key> prepared_;
  Coverage coverage_;
  size_t published_ = 0;
  bool stopped_ = false;
};

}  // namespace

RunInfo run_tests(const Plan& plan, const Expectations& expectations, ForkServer& server, Output& output,
                  Recording& recording, Watcher& watcher) {
  return Scheduler(plan, expectations, server, output, recording, watcher).run();
}

}  // namespace assay
