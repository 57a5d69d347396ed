#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/model/result.hpp"

namespace assay {

enum class Action { pass, xfail, flaky, skip };

/// Spellings, in the order of the enumerators.
const std::vector<std::string>& action_names();

/// What an entry says about a test. The default is what holds without an entry.
struct Expectation {
  Action action = Action::pass;
  /// `static-loop, crash|mismatch` is {{static-loop}, {crash, mismatch}}: an xfail must fail in
  /// some way of each group, and in no other. No groups stand for any failure.
  std::set<Kinds> groups;

  /// The expectation that expects just these attempts.
  static Expectation of(std::span<const Kinds> attempts);

  Kinds kinds() const;

  /// Whether a test that had these attempts is as expected.
  bool accepts(std::span<const Kinds> attempts) const;

  /// An xfail that names no kind, as an imported one.
  bool is_blunt() const { return action == Action::xfail && groups.empty(); }

  /// "xfail static-loop,crash|mismatch".
  std::string text() const;

  bool operator==(const Expectation&) const = default;
};

/// The failures of each attempt: one, unless the test was rerun.
std::span<const Kinds> attempts_of(const Result& result);

bool disagree(std::span<const Kinds> attempts);

}  // namespace assay
