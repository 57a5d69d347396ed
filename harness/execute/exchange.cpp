#include "harness/execute/exchange.hpp"

#include <algorithm>

#include "harness/compile/driver.hpp"

namespace assay {
namespace {

// For one command of Inductor's own builder, which may be precompiling its headers.
constexpr Duration time_to_build{1800};

}  // namespace

Exchange::Exchange(Worker& worker, TestRecord& record, const std::string& function, const Json& arguments,
                   Duration timeout)
    : worker_(worker), record_(record), timeout_(timeout), time_left_(timeout) {
  record_.clock = -1;
  worker_.request(function, arguments);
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
    const Json& event = std::get<Json>(message);
    record_.absorb(event);
    if (event["event"] == "need") needed_ = event["key"];
    if (event["event"] == "building")
      time_left_ = std::exchange(deadline, deadline_after(time_to_build)) - Clock::now();
    if (event["event"] == "built") deadline = deadline_after(time_left_);
    if (event["event"] == "reply") {
      record_.log += worker_.take_output();
      reply_ = event["value"];
      return State::replied;
    }
  }
  time_left_ = deadline - Clock::now();
  return State::waiting_for_kernel;
}

bool Exchange::hand_over_kernel() {
  const auto kernel = std::ranges::find(record_.kernels, needed_, &EmittedKernel::key);
  if (kernel == record_.kernels.end()) {
    record_.add(
        {.kind = Kind::case_error, .message = "it called a kernel that belongs to no graph of its own"});
    worker_.answer({});
    needed_.clear();
    return true;
  }
  const auto& built = kernel->built;
  if (!built) return false;
  Json answer{{"library", built->library}, {"symbol", built->symbol}};
  if (built->driver != nullptr) {
    const Command& command = built->driver->command;
    answer["driver"] = {
        {"words", command.words}, {"environment", command.environment}, {"folder", command.folder}};
  }
  worker_.answer(built->is_runnable() ? answer : Json());
  record_.ran_kernel = record_.ran_kernel || built->is_runnable();
  needed_.clear();
  return true;
}

}  // namespace assay
