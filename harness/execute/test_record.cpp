#include "harness/execute/test_record.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/compile/driver.hpp"

namespace assay {
namespace {

// For one command of Inductor's own builder, which may be precompiling its headers.
constexpr Duration time_to_build{1800};

struct StageFacts {
  std::string_view activity;
  bool is_the_cases;
  double Seconds::* seconds;
};

const StageFacts& facts_of(Stage stage) {
  static const std::map<Stage, StageFacts> stages{
      {Stage::load, {"importing the file", true, &Seconds::eager}},
      {Stage::inputs, {"making the inputs", true, &Seconds::eager}},
      {Stage::eager, {"running in eager", true, &Seconds::eager}},
      {Stage::codegen, {"generating code", false, &Seconds::codegen}},
      {Stage::dry_run, {"generating code", false, &Seconds::codegen}},
      {Stage::compile, {"compiling a kernel with Triton", false, &Seconds::compile}},
      {Stage::run, {"running compiled code", false, &Seconds::run}},
      {Stage::compare, {"checking what compiled code returned", false, &Seconds::run}}};
  return stages.at(stage);
}

std::string last_words(std::string_view log) {
  constexpr size_t most = 4000;
  return std::string(trim(log.substr(log.size() - std::min(log.size(), most))));
}

}  // namespace

void TestRecord::absorb(const TimedEvent& timed) {
  if (clock >= 0) seconds.*facts_of(stage).seconds += timed.clock - clock;
  clock = timed.clock;
  const auto add_once = [](auto& list, const auto& item) {
    if (std::ranges::count(list, item) == 0) list.push_back(item);
  };
  // Without a catch-all, so that a new event cannot be dropped unnoticed.
  const Overloaded take{
      [&](const event::Entered& entered) { std::tie(stage, size) = entered.fields(); },
      [&](const event::Source& given) { source = given.text; },
      [&](const event::Dynamic&) { dynamic = true; },
      [&](const event::DynamicCall& call) { calls.push_back(call); },
      [&](const event::Graph& graph) {
        graphs.push_back(graph.code);
        facts.push_back(graph.facts);
      },
      [&](const event::Proved& proved) {
        const auto key_of = [](const Proof& proof) {
          return std::tie(proof.file, proof.kernel, proof.property);
        };
        const auto earlier = std::ranges::find(proofs, key_of(proved.proof), key_of);
        (earlier == proofs.end() ? proofs.emplace_back() : *earlier) = proved.proof;
        if (unsafe_script.empty()) unsafe_script = proved.script;
      },
      [&](const event::KernelEmitted& kernel) { kernels.push_back({kernel}); },
      [&](const event::BuildStarted&) { built_by_inductor = true; },
      [&](const event::BuildEnded& build) { seconds.compile += build.seconds; },
      [&](const event::Exercised& items) {
        for (const std::string& name : items.names) exercised.emplace_back(items.group, name);
      },
      [&](const event::Used& more) { used.push_back(more); },
      [&](const event::Note& note) { add_once(notes, note.text); },
      [&](const event::Compared& call) {
        sizes.push_back(call.size);
        refused = refused || call.refused;
      },
      [&](const Finding& finding) { add(finding); },
      [&](const Unchecked& item) { add_once(unchecked, item); },
      [&](const event::Skipped& skip) { skip_reason = skip.reason; },
      [&](const event::Raised& raised) {
        // An exception while comparing means that the case returned something that cannot be compared.
        const StageFacts& at = facts_of(stage);
        add({.kind = at.is_the_cases || stage == Stage::compare ? Kind::case_error : Kind::crash,
             .message = fmt::format("raised {} while {}", raised.summary, at.activity),
             .size = size,
             .detail = raised.traceback,
             .error = raised.error});
      },
      [&](const event::Subject& given) { subject = given; },
      [&](const event::Called& called) { calls_made += called.count; },
      [&](const event::Advice& given) { add_once(advice, given.text); },
      [&](const event::SavedCall& saved) { saved_call = saved.file; },
      [&](const event::TestEnded& end) { ended = end; },
      // These are the exchange's.
      [](const event::NeedKernel&) {}, [](const event::Paused&) {}, [](const event::Reply&) {},
      [](const event::Failed&) {}};
  std::visit(take, timed.event);
}

void TestRecord::record_death(const Death& death, Duration timeout) {
  const StageFacts& at = facts_of(stage);
  if (death.timed_out) {
    add({.kind = Kind::timeout,
         .message = fmt::format("was still {} after {:g} s (--timeout)", at.activity, timeout.count()),
         .size = size,
         .detail = last_words(log)});
  } else {
    // To compare takes assay's own memory, which says nothing of PyTorch. The system ends a process by
    // SIGKILL.
    const bool is_ours = stage == Stage::compare && (death.out_of_memory || death.signal == "SIGKILL");
    add({.kind = at.is_the_cases || is_ours ? Kind::case_error
                 : stage == Stage::compile  ? Kind::compile_error
                                            : Kind::crash,
         .message = fmt::format("the worker {} while {}", death.cause, at.activity),
         .size = size,
         .detail = last_words(log),
         .signal = death.signal});
  }
}

void TestRecord::add(Finding finding) {
  if (std::ranges::count(findings, finding) == 0) findings.push_back(std::move(finding));
}

bool TestRecord::is_settled() const {
  return !skip_reason.empty() || std::ranges::any_of(findings, [](const Finding& finding) {
    return !is_about_dynamic_code(finding.kind);
  }) || std::ranges::any_of(kernels, [](const EmittedKernel& kernel) {
    return kernel.built && !kernel.built->is_runnable();
  });
}

std::optional<Json> TestRecord::hand_over(const std::string& key) {
  const auto kernel = std::ranges::find(kernels, key, &EmittedKernel::key);
  if (kernel == kernels.end()) {
    add({.kind = Kind::case_error, .message = "it called a kernel that belongs to no graph of its own"});
    return std::optional<Json>(std::in_place);
  }
  const auto& built = kernel->built;
  if (!built) return std::nullopt;
  BuiltKernel answer{built->library, built->symbol};
  if (built->driver != nullptr) {
    const Command& command = built->driver->command;
    answer.runner = {command.words, command.environment, command.folder};
  }
  ran_kernel = ran_kernel || built->is_runnable();
  return std::optional<Json>(std::in_place, built->is_runnable() ? Json(answer) : Json());
}

Exchange::Exchange(Worker& worker, TestRecord& record, const Request& request, Duration timeout)
    : worker_(worker), record_(record), timeout_(timeout), time_left_(timeout) {
  record_.clock = -1;
  worker_.send(request);
}

Exchange::Exchange(Worker& paused, TestRecord& record, Duration timeout)
    : worker_(paused), record_(record), timeout_(timeout), time_left_(timeout) {
  record_.clock = -1;
  worker_.answer(true);
}

Exchange::State Exchange::advance() {
  auto deadline = deadline_after(time_left_);
  while (needed_.empty() || hand_over_kernel()) {
    const auto message = worker_.next(deadline);
    if (const auto* death = std::get_if<Death>(&message)) {
      record_.log += worker_.take_output();
      record_.record_death(*death, timeout_);
      return State::died;
    }
    const auto& timed = std::get<TimedEvent>(message);
    record_.absorb(timed);
    if (const auto* need = std::get_if<event::NeedKernel>(&timed.event)) needed_ = need->key;
    if (std::holds_alternative<event::BuildStarted>(timed.event))
      time_left_ = std::exchange(deadline, deadline_after(time_to_build)) - Clock::now();
    if (std::holds_alternative<event::BuildEnded>(timed.event)) deadline = deadline_after(time_left_);
    if (std::holds_alternative<event::Paused>(timed.event)) {
      time_left_ = deadline - Clock::now();
      return State::paused;
    }
    if (const auto* reply = std::get_if<event::Reply>(&timed.event)) {
      record_.log += worker_.take_output();
      reply_ = reply->value;
      return State::replied;
    }
  }
  time_left_ = deadline - Clock::now();
  return State::waiting_for_kernel;
}

bool Exchange::hand_over_kernel() {
  const std::optional<Json> answer = record_.hand_over(needed_);
  if (!answer) return false;
  worker_.answer(*answer);
  needed_.clear();
  return true;
}

}  // namespace assay
