#include "harness/cluster/dispatcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "harness/base/interrupt.hpp"
#include "harness/base/places.hpp"
#include "harness/base/text.hpp"
#include "harness/cluster/messages.hpp"

namespace assay {
namespace {

// Each task pays for an import of PyTorch, and is lost as a whole with its worker.
constexpr size_t most_in_task = 100;
constexpr double usual_seconds = 0.5;

using CaseAndDtype = std::pair<std::string, std::string>;
using Stretch = std::vector<const Test*>;

CaseAndDtype case_and_dtype(const Result& result) { return {result.case_name, result.configuration.dtype}; }

dask::Task describe_task(const ClusterRun& run, const Stretch& tests) {
  dask::Task task;
  for (const Test* test : tests) {
    task.tests += to_text({{"case", test->case_name}, {"dtype", test->dtype}}) + '\n';
    const std::string suite = run.suite_option(*test);
    Words& sources = suite.empty() ? task.files : task.suites;
    const std::string source = suite.empty() ? test->file.string() : suite;
    if (std::ranges::count(sources, source) == 0) sources.push_back(source);
  }
  return task;
}

class Dispatcher {
 public:
  Dispatcher(const ClusterRun& run, const Plan& plan, RunInfo info, Output& output, Watcher& watcher)
      : run_(run), plan_(plan), info_(std::move(info)), output_(output), watcher_(watcher) {
    describe_call(plan_, info_);
    if (plan_.resumed) keep_whole_tests(*plan_.resumed);
    for (const Test& test : plan_.tests) {
      if (!done_.contains({test.case_name, test.dtype})) waiting_.push_back(&test);
    }
  }

  RunInfo dispatch() {
    try {
      if (!waiting_.empty()) converse();
      begin();
      if (info_.state == RunState::running) info_.state = RunState::complete;
    } catch (const Interrupted&) {
      if (!begun_) throw;
      info_.state = RunState::interrupted;
    } catch (const Error&) {
      info_.state = RunState::interrupted;
      if (begun_) output_.write_info(info_);
      throw;
    }
    return info_;
  }

 private:
  /// A worker runs a test on all toolchains.
  void keep_whole_tests(const Resumed& resumed) {
    info_.toolchains = resumed.info.toolchains;
    info_.isa = resumed.info.isa;
    if (plan_.coverage) coverage_ = resumed.coverage;
    std::map<CaseAndDtype, size_t> counts;
    for (const Result& result : resumed.results) ++counts[case_and_dtype(result)];
    for (const Result& result : resumed.results) {
      if (counts[case_and_dtype(result)] < info_.toolchains.size()) continue;
      kept_.push_back(result);
      done_.insert(case_and_dtype(result));
    }
  }

  void converse() {
    const TemporaryFolder scratch;
    const StrayCatcher strays;
    Worker client(Command{.words = {run_.client.python, "-B", "-m", "assay.cluster.client"},
                          .folder = python_folder()});
    client.answer(describe_order(scratch.path()));
    const Overloaded hear{
        [&](const dask::Waiting& waiting) {
          watcher_.on_status("waiting for a worker to join " + waiting.address);
        },
        [&](const dask::Connected& connected) { client.answer(deal(connected.threads)); },
        [&](const dask::Returned& task) { absorb(tasks_.at(task.index), task.folder, task.worker); },
        [&](const event::Reply&) { info_.state = RunState::complete; },
        [](const event::Failed& failed) { throw Error(failed.cause, failed.hint); }};
    while (info_.state == RunState::running) {
      const auto message = client.next_envelope(Clock::time_point::max());
      if (const auto* death = std::get_if<Death>(&message)) {
        throw Error(fmt::format("Dask's client {}\n{}", death->cause, trim(client.take_output())),
                    "Check that its Python can import `distributed`; ASSAY_DASK_PYTHON names another.");
      }
      std::visit(hear, open_envelope<dask::ClientEvent>(std::get<Json>(message)));
    }
  }

  dask::Order describe_order(const fs::path& scratch) const {
    const std::string launcher = environment_value("ASSAY_COMMAND");
    const fs::path program = fs::canonical("/proc/self/exe");
    const Environment environment = Environment::current();
    return {.address = run_.address,
            .jobs = std::min<size_t>(plan_.jobs, waiting_.size()),
            .path = run_.client.path,
            .scratch = scratch,
            .cwd = fs::current_path(),
            .out = run_.out,
            .program = launcher.empty() ? program : find_program(launcher).value_or(program),
            .folders = run_.folders,
            .tables = Words(plan_.tables.begin(), plan_.tables.end()),
            .options = run_.options,
            .settings = environment.settings,
            .places = environment.places,
            .setting_names = Environment::setting_names()};
  }

  std::vector<dask::Task> deal(size_t threads) {
    info_.jobs = static_cast<int>(threads);
    std::vector<double> costs;
    costs.reserve(waiting_.size());
    for (const Test* test : waiting_) {
      const double seconds = plan_.last_seconds.at(test - plan_.tests.data());
      costs.push_back(seconds > 0 ? seconds : usual_seconds);
    }
    std::vector<dask::Task> described;
    const std::span<const Test* const> tests = waiting_;
    size_t start = 0;
    for (const size_t end : cut_tasks(costs, threads)) {
      const auto stretch = tests.subspan(start, end - start);
      described.push_back(describe_task(run_, tasks_.emplace_back(stretch.begin(), stretch.end())));
      start = end;
    }
    watcher_.on_status(fmt::format("sending {} in {} to {}", count_of(waiting_.size(), "test"),
                                   count_of(tasks_.size(), "task"), count_of(threads, "worker thread")));
    return described;
  }

  /// The last run's files stay until a worker has shown that this one can go.
  void begin() {
    if (std::exchange(begun_, true)) return;
    info_.planned = plan_.tests.size() * info_.toolchains.size();
    plan_.resumed ? output_.resume(info_, kept_) : output_.begin(info_);
    if (coverage_) output_.write_coverage(*coverage_);
    watcher_.on_start(info_);
    if (plan_.resumed) watcher_.on_resume(kept_);
  }

  void absorb(const Stretch& task, const std::string& folder, const std::string& worker) {
    StoredRun part = load_run(folder);
    refuse_other_environment(part.info, worker);
    const std::map<CaseAndDtype, const Test*> tests = match_tests(task, part, worker);
    if (info_.toolchains.empty())
      std::tie(info_.toolchains, info_.isa) = std::tie(part.info.toolchains, part.info.isa);
    begin();
    output_.copy_artifacts(part.folder, part.results);
    for (Result& result : part.results) {
      const auto toolchain =
          std::ranges::find(part.info.toolchains, result.configuration.toolchain, &ToolchainInfo::name);
      result.rerun = plan_.rerun_command(*tests.at(case_and_dtype(result)), {.preset = toolchain->preset});
      output_.append(result);
      watcher_.on_result(result);
      if (plan_.fail_fast && !result.expected) info_.state = RunState::stopped;
    }
    if (plan_.coverage) {
      const Coverage coverage = Coverage::load(part.folder);
      if (!coverage_) coverage_ = coverage;
      coverage_->merge(coverage);
      output_.write_coverage(*coverage_);
    }
    info_.cpu_seconds += part.info.cpu_seconds;
    returned_ += task.size();
    watcher_.on_progress(static_cast<double>(returned_) / static_cast<double>(waiting_.size()));
    fs::remove_all(folder);
  }

  void refuse_other_environment(RunInfo theirs, const std::string& worker) const {
    theirs.selection.clear();
    std::string difference = first_difference(theirs, info_);
    if (difference.empty()) difference = toolchain_difference(theirs, info_);
    if (difference.empty()) return;
    throw Error(fmt::format("the worker {} has {}", worker, difference),
                "Give every worker this machine's PyTorch, and all of them the same compilers.");
  }

  /// Throws an Error if the worker found other tests in the files than were found here.
  static std::map<CaseAndDtype, const Test*> match_tests(const Stretch& task, const StoredRun& part,
                                                         const std::string& worker) {
    constexpr const char* hint =
        "Install what the cases import on every worker, and name the folder that holds any other file they "
        "need.";
    std::map<CaseAndDtype, const Test*> tests;
    for (const Test* test : task) tests[{test->case_name, test->dtype}] = test;
    for (const Result& result : part.results) {
      if (tests.contains(case_and_dtype(result))) continue;
      throw Error(fmt::format("on the worker {}, {}", worker,
                              result.findings.empty() ? title_of(result) + " is an unknown test"
                                                      : result.findings[0].message),
                  hint);
    }
    if (part.info.planned != task.size() * part.info.toolchains.size()) {
      throw Error(fmt::format("the worker {} found fewer tests in the files than this machine", worker),
                  hint);
    }
    return tests;
  }

  const ClusterRun& run_;
  const Plan& plan_;
  RunInfo info_;
  Output& output_;
  Watcher& watcher_;
  std::vector<Result> kept_;
  std::set<CaseAndDtype> done_;
  std::vector<const Test*> waiting_;
  std::vector<Stretch> tasks_;
  std::optional<Coverage> coverage_;
  size_t returned_ = 0;
  bool begun_ = false;
};

}  // namespace

DaskPython find_dask(ForkServer& server, Watcher& watcher) {
  if (auto found = server.call(request::FindDask{home_folder()})) return *found;
  watcher.on_status(fmt::format("installing Dask in {}", (home_folder() / "extras").string()));
  return server.call(request::FindDask{home_folder(), true}).value_or(DaskPython());
}

RunInfo run_on_cluster(const ClusterRun& run, const Plan& plan, RunInfo info, Output& output,
                       Watcher& watcher) {
  return Dispatcher(run, plan, std::move(info), output, watcher).dispatch();
}

std::vector<size_t> cut_tasks(std::span<const double> costs, size_t threads) {
  const size_t waves = (costs.size() + threads * most_in_task - 1) / (threads * most_in_task);
  std::vector<size_t> ends;
  double left = std::reduce(costs.begin(), costs.end());
  size_t at = 0;
  for (size_t tasks = std::min(costs.size(), waves * threads); tasks > 1; --tasks) {
    const double share = left / static_cast<double>(tasks);
    double taken = costs[at++];
    while (costs.size() - at >= tasks && taken + costs[at] / 2 <= share) taken += costs[at++];
    left -= taken;
    ends.push_back(at);
  }
  if (!costs.empty()) ends.push_back(costs.size());
  return ends;
}

}  // namespace assay
