#include "harness/hunt/workshop.hpp"

#include <algorithm>

#include "harness/run/attempts.hpp"
#include "harness/run/queue.hpp"
#include "harness/run/reach.hpp"
#include "harness/run/readiness.hpp"
#include "harness/run/round.hpp"

namespace assay {
namespace {

std::string in_python(const std::string& request) { return "assay.hunt.requests:" + request; }

}  // namespace

Workshop::Workshop(const Plan& plan, Host& host, const std::function<void(std::string)>& on_status)
    : plan_(plan),
      host_(host),
      builder_(plan.builder),
      info_(make_ready(plan, host, builder_, on_status)),
      scratch_(plan.builder.cache / "inductor") {
  host.call("assay.wrappers:choose", {{"name", "python"}, {"scratch", folder()}});
  python_ = host.call(in_python("work_in"), {{"folder", folder()}});
}

Command Workshop::plain_python(const fs::path& script, const fs::path& compiler) const {
  Command command{
      .words = {python_["python"], script}, .environment = python_["environment"], .folder = folder()};
  command.environment["CXX"] = compiler;
  // Apart from what our hooks have written, but lasting, for the sake of Inductor's precompiled header.
  command.environment["TORCHINDUCTOR_CACHE_DIR"] = plan_.builder.cache / "plain";
  return command;
}

std::optional<Json> Workshop::ask(const std::string& request, const Json& arguments) {
  constexpr Duration limit{600};
  auto reply = host_.fork()->call(in_python(request), arguments, limit);
  if (std::holds_alternative<Death>(reply)) return std::nullopt;
  return std::make_optional<Json>(std::get<Json>(reply));
}

std::optional<std::vector<Sketch>> Workshop::ask_for_sketches(const std::string& request,
                                                              const Json& arguments) {
  const auto reply = ask(request, arguments);
  if (!reply) return std::nullopt;
  std::vector<Sketch> sketches;
  for (const Json& each : *reply) {
    sketches.push_back({each["name"], each["operators"], each["settings"], each["source"],
                        each.value("marks", std::vector<std::string>())});
  }
  return sketches;
}

std::vector<Sketch> Workshop::capture(const Test& test, const Toolchain& toolchain, const std::string& size,
                                      const Json& config) {
  host_.call(in_python("watch"), {{"size", size}, {"config", config}});
  run(test, toolchain);
  host_.call(in_python("watch"), {{"size", nullptr}, {"config", config}});
  std::vector<Sketch> sketches;
  for (const Json& name : host_.call(in_python("captured"), {})) {
    // Each in a fork of its own, since one with a preamble may change PyTorch.
    const auto valid = ask_for_sketches("describe_if_valid", {{"name", name}});
    if (valid && !valid->empty()) sketches.push_back(valid->front());
  }
  return sketches;
}

Test Workshop::test_of(const std::string& name) {
  return {.case_name = name, .dtype = "float32", .file = python_folder() / "assay/hunt/sketch_tests.py"};
}

std::vector<std::vector<Outcome>> Workshop::run(std::span<const Test> tests,
                                                std::span<const Toolchain* const> toolchains) {
  std::vector<Attempt> attempts;
  for (const Attempt& target : group_by_target(plan_, toolchains)) {
    for (const Test& test : tests) attempts.push_back({&test, target.emitter, target.toolchains});
  }
  RoundQueue queue;
  for (Round& round : deal_rounds(attempts, plan_.jobs, plan_.batch)) queue.push_back(std::move(round));

  std::vector outcomes(tests.size(), std::vector<Outcome>(toolchains.size()));
  const auto finish = [&](const Attempt& attempt, const Toolchain& toolchain, const Evidence& evidence) {
    const auto column = std::ranges::find(toolchains, &toolchain) - toolchains.begin();
    Outcome& outcome = outcomes[attempt.test - tests.data()][column];
    outcome = {&toolchain, blank_result(plan_, info_, *attempt.test, toolchain), evidence};
    conclude_within_reach(evidence, toolchain, outcome.result);
  };
  queue.drain(plan_.jobs, [&](const Round& round) {
    perform_round(round, {plan_, host_, builder_, queue, [](const Attempt&) {}, finish});
  });
  return outcomes;
}

Outcome Workshop::run(const Test& test, const Toolchain& toolchain) {
  return run({&test, 1}, std::array{&toolchain})[0][0];
}

void Workshop::clear() const {
  for (const auto& entry : fs::directory_iterator(folder())) fs::remove_all(entry);
}

}  // namespace assay
