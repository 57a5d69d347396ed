#include "harness/reduce/fuzz_session.hpp"

#include <algorithm>

#include "harness/execute/attempts.hpp"
#include "harness/execute/forking_executor.hpp"
#include "harness/execute/queue.hpp"
#include "harness/execute/readiness.hpp"
#include "harness/run/reach.hpp"

namespace assay {
namespace {

std::string in_python(const std::string& request) { return "assay.hunt.requests:" + request; }

}  // namespace

FuzzSession::FuzzSession(const Plan& plan, ForkServer& server,
                         const std::function<void(std::string)>& on_status)
    : plan_(plan),
      server_(server),
      builder_(plan.builder),
      info_(make_ready(plan, server, builder_, on_status)),
      scratch_(plan.builder.cache / "inductor") {
  server.call("assay.wrappers:choose", {{"name", "python"}, {"scratch", folder()}});
  python_ = server.call(in_python("work_in"), {{"folder", folder()}});
}

Command FuzzSession::plain_python(const fs::path& script, const fs::path& compiler) const {
  Command command{
      .words = {python_["python"], script}, .environment = python_["environment"], .folder = folder()};
  command.environment["CXX"] = compiler;
  // Apart from what our hooks have written, but lasting, for the sake of Inductor's precompiled header.
  command.environment["TORCHINDUCTOR_CACHE_DIR"] = plan_.builder.cache / "plain";
  return command;
}

std::optional<Json> FuzzSession::ask(const std::string& request, const Json& arguments) {
  constexpr Duration limit{600};
  auto reply = server_.fork()->call(in_python(request), arguments, limit);
  if (std::holds_alternative<Death>(reply)) return std::nullopt;
  return std::make_optional<Json>(std::get<Json>(reply));
}

std::optional<std::vector<Program>> FuzzSession::ask_for_programs(const std::string& request,
                                                                  const Json& arguments) {
  const auto reply = ask(request, arguments);
  if (!reply) return std::nullopt;
  std::vector<Program> programs;
  for (const Json& each : *reply) {
    programs.push_back({each["name"], each["operators"], each["settings"], each["source"],
                        each.value("marks", std::vector<std::string>())});
  }
  return programs;
}

std::vector<Program> FuzzSession::capture(const Test& test, const Toolchain& toolchain,
                                          const std::string& size, const Json& config) {
  server_.call(in_python("watch"), {{"size", size}, {"config", config}});
  run(test, toolchain);
  server_.call(in_python("watch"), {{"size", nullptr}, {"config", config}});
  std::vector<Program> programs;
  for (const Json& name : server_.call(in_python("captured"), {})) {
    // Each in a fork of its own, since one with a preamble may change PyTorch.
    const auto valid = ask_for_programs("describe_if_valid", {{"name", name}});
    if (valid && !valid->empty()) programs.push_back(valid->front());
  }
  return programs;
}

Test FuzzSession::test_of(const std::string& name) {
  return {.case_name = name, .dtype = "float32", .file = python_folder() / "assay/hunt/sketch_tests.py"};
}

std::vector<std::vector<Outcome>> FuzzSession::run(std::span<const Test> tests,
                                                   std::span<const Toolchain* const> toolchains) {
  std::vector<Attempt> attempts;
  for (const Attempt& target : group_by_target(plan_, toolchains)) {
    for (const Test& test : tests) attempts.push_back({&test, target.emitter, target.toolchains});
  }
  BatchQueue queue;
  for (Batch& batch : deal_batches(attempts, plan_.jobs, plan_.batched)) queue.push_back(std::move(batch));

  std::vector outcomes(tests.size(), std::vector<Outcome>(toolchains.size()));
  const auto finish = [&](const Attempt& attempt, const Toolchain& toolchain, const TestRecord& record) {
    const auto column = std::ranges::find(toolchains, &toolchain) - toolchains.begin();
    Outcome& outcome = outcomes[attempt.test - tests.data()][column];
    outcome = {&toolchain, blank_result(plan_, info_, *attempt.test, toolchain), record};
    build_result_within_reach(record, toolchain, outcome.result);
  };
  queue.drain(plan_.jobs, [&](const Batch& batch) {
    run_batch(batch, {plan_, server_, builder_, queue, [](const Attempt&) {}, finish});
  });
  return outcomes;
}

Outcome FuzzSession::run(const Test& test, const Toolchain& toolchain) {
  return run({&test, 1}, std::array{&toolchain})[0][0];
}

void FuzzSession::clear() const {
  for (const auto& entry : fs::directory_iterator(folder())) fs::remove_all(entry);
}

}  // namespace assay
