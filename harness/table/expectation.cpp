#include "harness/table/expectation.hpp"

#include <algorithm>

namespace assay {

const std::vector<std::string>& action_names() {
  static const std::vector<std::string> names{"pass", "xfail", "flaky", "skip"};
  return names;
}

Expectation Expectation::of(std::span<const Kinds> attempts) {
  Expectation expectation;
  for (const Kinds& attempt : attempts) {
    for (const Kind kind : attempt) expectation.groups.insert({kind});
  }
  expectation.action = disagree(attempts)           ? Action::flaky
                       : expectation.groups.empty() ? Action::pass
                                                    : Action::xfail;
  return expectation;
}

Kinds Expectation::kinds() const {
  Kinds all;
  for (const Kinds& group : groups) all.insert(group.begin(), group.end());
  return all;
}

bool Expectation::accepts(std::span<const Kinds> attempts) const {
  const auto is_named = [&](Kind kind) {
    return std::ranges::any_of(groups, [&](const Kinds& group) { return group.contains(kind); });
  };
  const auto fits = [&](const Kinds& failures) {
    if (failures.contains(Kind::case_error)) return false;
    if (action == Action::skip) return true;
    if (failures.empty()) return action != Action::xfail;
    if (action == Action::pass) return false;
    if (groups.empty()) return true;
    const auto occurred = [&](const Kinds& group) {
      return std::ranges::find_first_of(group, failures) != group.end();
    };
    return std::ranges::all_of(failures, is_named) &&
           (action == Action::flaky || std::ranges::all_of(groups, occurred));
  };
  return std::ranges::all_of(attempts, fits) && !(is_blunt() && disagree(attempts));
}

std::string Expectation::text() const {
  std::string text = action_names()[static_cast<size_t>(action)];
  for (const Kinds& group : groups) text += (&group == &*groups.begin() ? " " : ",") + join_kinds(group, "|");
  return text;
}

std::span<const Kinds> attempts_of(const Result& result) {
  return result.attempts.empty() ? std::span(&result.failures, 1) : std::span(result.attempts);
}

bool disagree(std::span<const Kinds> attempts) {
  return std::ranges::adjacent_find(attempts, std::not_equal_to()) != attempts.end();
}

}  // namespace assay
