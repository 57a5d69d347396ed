#include "harness/reduce/fuzz_session.hpp"

#include <algorithm>
#include <set>

#include "harness/execute/readiness.hpp"
#include "harness/run/reach.hpp"

namespace assay {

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

Command FuzzSession::plain_python(const fs::path& script, const fs::path& compiler) const {
  Command command{.words = {python_.python, script}, .environment = python_.environment, .folder = folder()};
  command.environment["CXX"] = compiler;
  // Apart from what our hooks have written, but lasting, for the sake of Inductor's precompiled header.
  command.environment["TORCHINDUCTOR_CACHE_DIR"] = plan_.builder.cache / "plain";
  return command;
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

Test FuzzSession::test_of(const std::string& name) {
  return {.case_name = name, .dtype = "float32", .file = python_folder() / "assay/reduce/stored_programs.py"};
}

std::vector<std::vector<Outcome>> FuzzSession::run(std::span<const Test> tests,
                                                   std::span<const Toolchain* const> toolchains) {
  if (!executor_) begin_run(std::nullopt, false);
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

Outcome FuzzSession::run_as_planned(const Test& test) {
  executor_.reset();
  executor_ = make_executor(plan_, server_, builder_, worker_options(plan_));
  Outcome outcome = run(test, plan_.toolchains.at(0));
  executor_.reset();
  return outcome;
}

void FuzzSession::clear() const {
  for (const auto& entry : fs::directory_iterator(folder())) fs::remove_all(entry);
}

}  // namespace assay
