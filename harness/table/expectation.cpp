#include "harness/table/expectation.hpp"

#include <algorithm>

namespace assay {
namespace {

Kinds kinds_in(const FailureModes& modes) {
  Kinds kinds;
  for (const FailureMode& mode : modes) kinds.insert(mode.kind);
  return kinds;
}

bool differ_in_kinds(std::span<const FailureModes> attempts) {
  return std::ranges::adjacent_find(attempts, std::not_equal_to(), kinds_in) != attempts.end();
}

bool holds_match(const FailureModes& modes, const FailureMode& mode) {
  return std::ranges::any_of(modes, [&](const FailureMode& other) { return mode.fits(other); });
}

}  // namespace

const std::vector<std::string>& action_names() {
  static const std::vector<std::string> names{"pass", "xfail", "flaky", "skip"};
  return names;
}

bool FailureMode::fits(const FailureMode& other) const {
  return kind == other.kind && (!aspect || !other.aspect || aspect == other.aspect);
}

std::string join_modes(const FailureModes& modes, std::string_view separator) {
  std::string joined;
  for (const auto& [kind, aspect] : modes) {
    joined.append(joined.empty() ? "" : separator).append(name_of(kind));
    if (aspect) joined.append(":").append(name_of(*aspect));
  }
  return joined;
}

Expectation Expectation::of(std::span<const FailureModes> attempts) {
  Expectation expectation;
  for (const FailureModes& attempt : attempts) {
    for (const Kind kind : kinds_in(attempt)) expectation.groups.insert(FailureModes{FailureMode{kind}});
  }
  expectation.action = differ_in_kinds(attempts)    ? Action::flaky
                       : expectation.groups.empty() ? Action::pass
                                                    : Action::xfail;
  return expectation.with_aspects_of(attempts);
}

Expectation Expectation::any_of(const Kinds& kinds) {
  FailureModes group;
  for (const Kind kind : kinds) group.insert({kind});
  return {Action::xfail, {group}};
}

Kinds Expectation::kinds() const { return kinds_in(modes()); }

FailureModes Expectation::modes() const {
  FailureModes all;
  for (const FailureModes& group : groups) all.insert(group.begin(), group.end());
  return all;
}

bool Expectation::accepts(std::span<const FailureModes> attempts) const {
  const auto is_named = [&](const FailureMode& mode) {
    return std::ranges::any_of(groups, [&](const FailureModes& group) { return holds_match(group, mode); });
  };
  const auto fits = [&](const FailureModes& failures) {
    if (failures.contains({Kind::case_error})) return false;
    if (action == Action::skip) return true;
    if (failures.empty()) return action != Action::xfail;
    if (action == Action::pass) return false;
    if (groups.empty()) return true;
    const auto occurred = [&](const FailureModes& group) {
      return std::ranges::any_of(group, [&](const FailureMode& mode) { return holds_match(failures, mode); });
    };
    return std::ranges::all_of(failures, is_named) &&
           (action == Action::flaky || std::ranges::all_of(groups, occurred));
  };
  return std::ranges::all_of(attempts, fits) && !(is_blunt() && differ_in_kinds(attempts));
}

Expectation Expectation::with_aspects_of(std::span<const FailureModes> attempts) const {
  FailureModes seen;
  std::set<FailureModes> combinations;
  for (FailureModes attempt : attempts) {
    std::erase_if(attempt, [](const FailureMode& mode) { return !mode.aspect; });
    seen.insert(attempt.begin(), attempt.end());
    if (!attempt.empty()) combinations.insert(std::move(attempt));
  }
  Expectation sharp{action};
  for (FailureModes group : groups) {
    if (seen.empty() || group.erase({Kind::mismatch}) == 0) {
      sharp.groups.insert(group);
    } else if (group.empty() && combinations.size() == 1) {
      for (const FailureMode& mode : seen) sharp.groups.insert(FailureModes{mode});
    } else {
      group.insert(seen.begin(), seen.end());
      sharp.groups.insert(group);
    }
  }
  return sharp;
}

bool Expectation::is_grave() const { return std::ranges::any_of(kinds(), assay::is_grave); }

std::string Expectation::text() const {
  std::string text = action_names()[static_cast<size_t>(action)];
  for (const FailureModes& group : groups)
    text += (&group == &*groups.begin() ? " " : ",") + join_modes(group, "|");
  return text;
}

bool is_grave(Kind kind) { return kind >= Kind::crash && kind != Kind::timeout && kind != Kind::case_error; }

std::span<const Kinds> attempts_of(const Result& result) {
  return result.attempts.empty() ? std::span(&result.failures, 1) : std::span(result.attempts);
}

std::vector<FailureModes> modes_of(const Result& result) {
  FailureModes mismatches;
  for (const Finding& finding : result.findings) {
    if (finding.kind == Kind::mismatch && finding.aspect) mismatches.insert({finding.kind, finding.aspect});
  }
  std::vector<FailureModes> attempts;
  for (const Kinds& kinds : attempts_of(result)) {
    FailureModes& modes = attempts.emplace_back();
    for (const Kind kind : kinds) modes.insert({kind});
    if (!mismatches.empty() && modes.erase({Kind::mismatch}) > 0)
      modes.insert(mismatches.begin(), mismatches.end());
  }
  return attempts;
}

std::vector<FailureModes> modes_of(const Result& result, const Expectation& expectation) {
  std::vector<FailureModes> attempts = modes_of(result);
  const auto is_untried = [](const Proof& proof) {
    return proof.outcome == ProofOutcome::refuted && !proof.tried;
  };
  const bool is_blind = result.proofs.empty() || result.configuration.wrapper != Wrapper::python ||
                        std::ranges::any_of(result.proofs, is_untried);
  if (is_blind && expectation.kinds().contains(Kind::unsafe)) {
    for (FailureModes& modes : attempts) modes.insert({Kind::unsafe});
  }
  return attempts;
}

bool disagree(std::span<const Kinds> attempts) {
  return std::ranges::adjacent_find(attempts, std::not_equal_to()) != attempts.end();
}

}  // namespace assay
