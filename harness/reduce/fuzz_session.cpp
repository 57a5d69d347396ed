#include "harness/reduce/fuzz_session.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <set>

#include "harness/execute/readiness.hpp"
#include "harness/run/reach.hpp"

namespace assay {
namespace {

// On a new machine, Inductor's first compile probes the processor and precompiles its header.
constexpr Duration time_for_python_to_start{240};

/// Apart from what our hooks have written, but lasting, for the sake of Inductor's precompiled header.
fs::path plain_cache(const Plan& plan) { return plan.builder.cache / "plain"; }

Test stored_test(const StoredProgram& program, std::string_view how) {
  return {.case_name = fmt::format("{} {}", program.name, how),
          .dtype = "float32",
          .file = python_folder() / "assay/reduce/stored_programs.py"};
}

}  // namespace

FuzzSession::FuzzSession(const Plan& plan, ForkServer& server,
                         const std::function<void(std::string)>& on_status)
    : plan_(plan),
      server_(server),
      builder_(plan.builder),
      info_(make_ready(plan, server, builder_, on_status)),
      scratch_(plan.builder.cache / "inductor"),
      python_(server.call(request::DescribePlainPython())) {}

void FuzzSession::begin_run(const std::optional<CaptureCall>& capture, bool stress) {
  executor_.reset();
  executor_ = make_executor(plan_, server_, builder_,
                            {.stress = stress,
                             .coverage = plan_.coverage,
                             .programs = folder(),
                             .capture = capture,
                             .config = capture ? plan_.config : Words()});
}

ScriptEnd FuzzSession::run_script(const fs::path& script, const fs::path& compiler) const {
  Command command{.words = {python_.python, script}, .environment = python_.environment, .folder = folder()};
  command.environment["CXX"] = compiler;
  command.environment["TORCHINDUCTOR_CACHE_DIR"] = plain_cache(plan_);
  const Completed done = run_program(command, plan_.timeout + time_for_python_to_start);
  using enum ScriptEnd::How;
  return {done.succeeded()           ? passed
          : done.timed_out           ? timed_out
          : WIFSIGNALED(done.status) ? killed
                                     : raised,
          done.output};
}

ScriptEnd FuzzSession::run_script_in_fork(const fs::path& script, const StoredProgram& program) {
  begin();
  const auto worker = server_.fork();
  const auto reply = worker->call(request::RunScript{program.name, script, plain_cache(plan_)},
                                  plan_.timeout + time_for_python_to_start);
  using enum ScriptEnd::How;
  if (const auto* death = std::get_if<Death>(&reply))
    return {death->timed_out ? timed_out : killed, worker->take_output()};
  return {std::get<bool>(reply) ? passed : raised, worker->take_output()};
}

StoredPrograms FuzzSession::capture(const Test& test, const Toolchain& toolchain, const CaptureCall& call,
                                    bool stress) {
  begin_run(call, stress);
  run(test, toolchain);
  begin_run(std::nullopt, false);
  std::set<std::string> captured;
  for (const auto& entry : fs::directory_iterator(folder())) captured.insert(entry.path().stem());
  StoredPrograms programs;
  for (const std::string& name : captured) {
    // Each in a fork of its own, since one with a preamble may change PyTorch.
    const auto valid = name.starts_with("captured") ? ask(request::ValidateProgram{name}) : std::nullopt;
    if (valid && !valid->empty()) programs.push_back(valid->front());
  }
  return programs;
}

Test FuzzSession::test_of(const StoredProgram& program, Depth depth) {
  return stored_test(program, name_of(depth));
}

Test FuzzSession::replay_of(const StoredProgram& program) { return stored_test(program, "replay"); }

std::vector<std::vector<Outcome>> FuzzSession::run(std::span<const Test> given,
                                                   std::span<const Toolchain* const> toolchains) {
  begin();
  std::unique_lock lock(mutex_);
  const std::vector<Test>& tests = tests_.emplace_back(given.begin(), given.end());
  lock.unlock();
  std::vector<Attempt> attempts;
  for (const Attempt& target : group_by_target(plan_, toolchains)) {
    for (const Test& test : tests) attempts.push_back({&test, target.emitter, target.toolchains});
  }
  std::vector outcomes(tests.size(), std::vector<Outcome>(toolchains.size()));
  const auto finish = [&](const Attempt& attempt, const Toolchain& toolchain, const TestRecord& record) {
    const auto column = std::ranges::find(toolchains, &toolchain) - toolchains.begin();
    Outcome& outcome = outcomes[attempt.test - tests.data()][column];
    outcome = {&toolchain, blank_result(plan_, info_, *attempt.test, toolchain), record};
    build_result_within_reach(record, toolchain, outcome.result);
  };
  executor_->run_all(std::move(attempts), {finish});
  return outcomes;
}

Outcome FuzzSession::run(const Test& test, const Toolchain& toolchain) {
  return run({&test, 1}, std::array{&toolchain})[0][0];
}

Outcome FuzzSession::run_trial(const Test& test, const Toolchain& toolchain) {
  executor_.reset();
  request::BeginRun options = worker_options(plan_);
  options.trial = true;
  executor_ = make_executor(plan_, server_, builder_, options);
  Outcome outcome = run(test, toolchain);
  executor_.reset();
  return outcome;
}

Explanation FuzzSession::explain(const Test& test, const Toolchain& toolchain, const Finding& finding) {
  const TemporaryFolder notes(plan_.builder.cache / "inductor");
  NextTrial next = server_.call(request::BeginExplaining{.finding = finding,
                                                         .device = plan_.device,
                                                         .toolchain = toolchain.name,
                                                         .quick = true,
                                                         .folder = notes.path()});
  while (!next.explanation) {
    const Result result = run_trial(test, toolchain).result;
    next = server_.call(request::EndTrial{result.findings, result.sizes});
  }
  return *next.explanation;
}

void FuzzSession::clear() const {
  for (const auto& entry : fs::directory_iterator(folder())) fs::remove_all(entry);
}

}  // namespace assay
