#include "harness/shadow/program_runner.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <set>

#include "harness/base/places.hpp"
#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "harness/collect/collection.hpp"
#include "harness/execute/executor.hpp"
#include "harness/execute/kernel_runs.hpp"
#include "harness/shadow/inbox.hpp"

namespace assay {
namespace {

/// One run of the file's Python, to its end.
struct ProgramRun {
  std::unique_ptr<Inbox> inbox;
  int status = 0;
  bool timed_out = false;
  std::string log;
  std::string last_test;

  bool succeeded() const { return status == 0 && !timed_out; }
  Death death() const { return {timed_out, describe_status(status), signal_in(status)}; }
  TestRecord& record_of(const std::string& test) const { return inbox->records()[test]; }

  std::string last_words() const {
    constexpr size_t most = 4000;
    return log.substr(log.size() - std::min(log.size(), most));
  }
};

/// Ends a process and its group with this object, however the wait for it ends.
class RunningProgram {
 public:
  explicit RunningProgram(pid_t process) : process_(process) {}
  RunningProgram(const RunningProgram&) = delete;
  RunningProgram& operator=(const RunningProgram&) = delete;
  ~RunningProgram() {
    if (process_ > 0) finish_process(process_);
  }

  bool has_ended() const {
    siginfo_t ended{};
    return ::waitid(P_PID, process_, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0;
  }
  int finish() { return finish_process(std::exchange(process_, 0)).first; }

 private:
  pid_t process_;
};

/// The tests of one file on one toolchain.
class ProgramBatch {
 public:
  ProgramBatch(const Plan& plan, Builder& builder, const ProgramPython& python, const Batch& batch,
               const BatchListener& listener)
      : plan_(plan),
        builder_(builder),
        python_(python),
        batch_(batch),
        listener_(listener),
        first_(*batch.attempts.at(0).test),
        toolchain_(*batch.attempts[0].toolchains.at(0)) {
    for (const Attempt& attempt : batch.attempts) pending_.push_back(attempt.test->case_name);
  }

  void perform() {
    if (plan_.wrapper == Wrapper::aoti) {
      for (const std::string& test : Words(pending_))
        finish(test, {.skip_reason = "a program runs as it was written, so --wrapper aoti does not apply"});
    }
    while (!pending_.empty()) first_.runner == Runner::script ? run_script() : run_pytest();
  }

 private:
  /// A test that fails may be what ends the script. So it stays eager in the next run, which is for the rest.
  void run_script() {
    const ProgramRun run = launch({.tests = pending_, .eager = left_eager_});
    for (auto& [test, record] : run.inbox->records()) record.log = run.log;
    if (run.succeeded()) {
      for (const std::string& test : Words(pending_)) {
        if (run.record_of(test).calls_made == 0)
          run.record_of(test).add(
              {.message = "the script made this call when its tests were listed, but not now"});
        finish(test, run.record_of(test));
      }
      return;
    }
    const size_t before = left_eager_.size();
    for (auto& [test, record] : run.inbox->records()) {
      if (is_in_compiled_call(record) && !record.is_settled())
        record.record_death(run.death(), plan_.timeout);
      if (!record.is_settled() || std::ranges::count(left_eager_, test) > 0) continue;
      left_eager_.push_back(test);
      finish(test, record);
    }
    if (left_eager_.size() > before) return;
    const Finding finding = blame_for_script(run);
    for (const std::string& test : Words(pending_)) {
      run.record_of(test).add(finding);
      finish(test, run.record_of(test));
    }
  }

  Finding blame_for_script(const ProgramRun& run) {
    Finding finding{.detail = run.last_words(), .signal = signal_in(run.status)};
    const auto lines = split_lines(trim(run.log));
    const std::string how = describe_status(run.status);
    const std::string words = lines.empty() ? "" : fmt::format(": {:.300}", lines.back());
    if (run.timed_out) {
      finding = {.kind = Kind::timeout,
                 .message = fmt::format("the script was still running after {:g} s (twice --timeout)",
                                        allowed().count()),
                 .detail = finding.detail};
    } else if (launch({.tests = pending_, .all_eager = true}).succeeded()) {
      finding.kind = Kind::mismatch;
      finding.aspect = Aspect::assertion;
      finding.message = fmt::format("the script succeeds in eager, but compiled it {}{}", how, words);
    } else {
      finding.message = fmt::format("the script {}, and fails in eager too{}", how, words);
    }
    return finding;
  }

  void run_pytest() {
    const ProgramRun run = launch({.tests = pending_});
    const size_t before = pending_.size();
    Words unexplained;
    for (const std::string& test : Words(pending_)) {
      TestRecord& record = run.record_of(test);
      if (!record.ended && test != run.last_test) continue;
      if (!record.ended) {
        record.log = run.log;
        if (!record.is_settled()) record.record_death(run.death(), plan_.timeout);
      } else if (record.ended->failure && !record.is_settled()) {
        if (record.calls_made > 0) {
          unexplained.push_back(test);
          continue;
        }
        record.add(*record.ended->failure);
      }
      finish(test, record);
    }
    if (!unexplained.empty()) blame_for_tests(unexplained, run);
    if (pending_.size() < before) return;
    for (const std::string& test : Words(pending_)) {
      finish(test, {.findings = {{.message = fmt::format("pytest {} before it ran this test",
                                                         describe_status(run.status)),
                                  .detail = run.last_words()}}});
    }
  }

  void blame_for_tests(const Words& tests, const ProgramRun& run) {
    const ProgramRun plain = launch({.tests = tests, .all_eager = true});
    for (const std::string& test : tests) {
      TestRecord& record = run.record_of(test);
      Finding finding = record.ended.value_or(event::TestEnded()).failure.value_or(Finding());
      if (const auto& ended = plain.record_of(test).ended; ended && !ended->failure) {
        finding.kind = Kind::mismatch;
        finding.aspect = Aspect::assertion;
        finding.message = "the test passes in eager, but compiled it fails: " + finding.message;
      }
      record.add(std::move(finding));
      finish(test, record);
    }
  }

  void finish(const std::string& test, TestRecord record) {
    if (std::erase(pending_, test) == 0) return;
    if (plan_.static_shapes) {
      record.dynamic = false;
      std::erase_if(record.findings,
                    [](const Finding& finding) { return is_about_dynamic_code(finding.kind); });
    }
    skip_if_nothing_compared(record);
    if (plan_.stress) record.notes.emplace_back("it was not stressed, as a program makes its own calls");
    const auto attempt =
        std::ranges::find(batch_.attempts, test, [](const Attempt& each) { return each.test->case_name; });
    listener_.on_finished(*attempt, toolchain_, record);
  }

  /// As much as a case has for its two steps.
  Duration allowed() const { return 2 * plan_.timeout; }

  ProgramRun launch(ShadowSettings settings) {
    settings.every_call = plan_.every_call;
    settings.runner = first_.runner;
    settings.file = first_.file;
    settings.config = plan_.config;
    settings.seed = plan_.seed;
    if (!settings.all_eager) settings.debug = plan_.debug;
    if (plan_.prove) settings.prover = prover_program();
    if (plan_.prove && plan_.builder.reuse_kernels) settings.proof_cache = plan_.builder.cache / "proofs";
    if (first_.runner == Runner::pytest) settings.extra_paths = python_.pytest;
    if (plan_.device == "cpu") settings.toolchain = target_of(toolchain_);
    const bool only_blames = settings.all_eager;
    ProgramRun run{std::make_unique<Inbox>(python_, std::move(settings), [this](TestRecord& record) {
      build_kernels(std::array{&record}, toolchain_, builder_, batch_.batching);
    })};
    Capture output;
    Command command = command_for(*run.inbox);
    if (only_blames) command.environment["PYTHONBREAKPOINT"] = "0";
    RunningProgram program(spawn(command, output.take_writer()));
    auto deadline = deadline_after(std::max(allowed(), least_time_to_load));
    std::set<std::string> begun;
    for (bool ended = false; !ended;) {
      wait_for_input({run.inbox->descriptor(), output.descriptor()}, deadline_after(Duration(0.05)));
      output.read();
      if (plan_.show_output) print(output.take());
      run.timed_out = Clock::now() >= deadline;
      ended = run.timed_out || program.has_ended();
      if (ended) run.status = program.finish();
      const auto start = Clock::now();
      while (const auto heard = run.inbox->take()) {
        if (std::holds_alternative<event::NeedKernel>(heard->event)) deadline += Clock::now() - start;
        if (begun.insert(heard->test).second) deadline = deadline_after(allowed());
        run.last_test = heard->test;
        if (!ended) break;
      }
    }
    output.read();
    run.log = output.take();
    if (plan_.show_output) print(run.log);
    return run;
  }

  Command command_for(const Inbox& inbox) const {
    Command command{.words = {python_.python, first_.file}, .environment = inbox.environment()};
    if (first_.runner == Runner::pytest) {
      command.words = {python_.python,
                       "-m",
                       "pytest",
                       "-p",
                       "assay.shadow.plugin",
                       "-o",
                       "cache_dir=" + (inbox.folder() / "pytest").string(),
                       first_.file};
    }
    if (first_.runner == Runner::pytest && (plan_.show_output || plan_.debug))
      command.words.emplace_back("-s");
    auto& variables = command.environment;
    variables["TORCHINDUCTOR_CACHE_DIR"] = inbox.folder() / "inductor";
    variables["TORCHINDUCTOR_COMPILE_THREADS"] = variables["PYTHONUNBUFFERED"] =
        variables["PYTHONFAULTHANDLER"] = "1";
    variables["PYTHONHASHSEED"] = "0";
    // Threads that spin while they wait would take the cores from other jobs.
    variables["OMP_WAIT_POLICY"] = "passive";
    if (plan_.wrapper == Wrapper::cpp) variables["TORCHINDUCTOR_CPP_WRAPPER"] = "1";
    if (plan_.device == "cpu") {
      variables["CXX"] = toolchain_.compiler;
      variables["CUDA_VISIBLE_DEVICES"] = "";
    }
    return command;
  }

  const Plan& plan_;
  Builder& builder_;
  const ProgramPython& python_;
  const Batch& batch_;
  const BatchListener& listener_;
  const Test& first_;
  const Toolchain& toolchain_;
  Words pending_;
  Words left_eager_;
};

}  // namespace

bool runs_as_program(const Test& test) { return test.runner != Runner::worker; }

std::vector<Batch> take_program_batches(std::vector<Attempt>& attempts) {
  std::vector<Batch> batches;
  std::map<std::pair<fs::path, const Toolchain*>, size_t> places;
  for (const Attempt& attempt : attempts) {
    if (!runs_as_program(*attempt.test)) continue;
    for (const Toolchain* toolchain : attempt.toolchains) {
      const auto [place, is_new] = places.try_emplace({attempt.test->file, toolchain}, batches.size());
      if (is_new) batches.emplace_back();
      batches[place->second].attempts.push_back({attempt.test, toolchain, {toolchain}});
    }
  }
  std::erase_if(attempts, [](const Attempt& attempt) { return runs_as_program(*attempt.test); });
  return batches;
}

ProgramRunner::ProgramRunner(const Plan& plan, ForkServer& server, Builder& builder)
    : plan_(plan), builder_(builder), python_(server.call(request::DescribeProgramPython{home_folder()})) {}

void ProgramRunner::run(const Batch& batch, const BatchListener& listener) const {
  ProgramBatch(plan_, builder_, python_, batch, listener).perform();
}

}  // namespace assay
