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

/// A way to fail: `crash`, `mismatch` or `mismatch:values`. In an entry, no aspect stands for any. In a
/// result it means that none was recorded, as in those of assay 0.1, so any entry for a mismatch fits.
struct FailureMode {
  Kind kind = Kind::case_error;
  std::optional<Aspect> aspect;

  bool fits(const FailureMode& other) const;
  auto operator<=>(const FailureMode&) const = default;
};
using FailureModes = std::set<FailureMode>;

std::string join_modes(const FailureModes& modes, std::string_view separator = ", ");

/// What an entry says about a test. The default is what holds without an entry.
struct Expectation {
  Action action = Action::pass;
  /// `static-loop, crash|mismatch` is {{static-loop}, {crash, mismatch}}: an xfail must fail in
  /// some way of each group, and in no other. No groups stand for any failure.
  std::set<FailureModes> groups;

  /// The expectation that expects just these attempts.
  static Expectation of(std::span<const FailureModes> attempts);

  /// An xfail in any of these ways.
  static Expectation any_of(const Kinds& kinds);

  Kinds kinds() const;
  FailureModes modes() const;

  /// Whether a test that had these attempts is as expected.
  bool accepts(std::span<const FailureModes> attempts) const;

  /// With the aspects that these attempts show, where it names a mismatch without any.
  Expectation with_aspects_of(std::span<const FailureModes> attempts) const;

  /// An xfail that names no kind, as an imported one.
  bool is_blunt() const { return action == Action::xfail && groups.empty(); }

  /// Whether it expects a wrong result or a crash.
  bool is_grave() const;

  /// "xfail static-loop,crash|mismatch:values".
  std::string text() const;

  bool operator==(const Expectation&) const = default;
};

/// Whether a kind is a wrong result or a crash, rather than a limit of what can be compiled.
bool is_grave(Kind kind);

/// The failures of each attempt: one, unless the test was rerun.
std::span<const Kinds> attempts_of(const Result& result);

/// The same with the aspects of the result's findings.
std::vector<FailureModes> modes_of(const Result& result);

/// The same, with `unsafe` taken as seen if that is expected and the result could not have shown it: when
/// nothing was proved, or the kernel of a refutation could not be run.
std::vector<FailureModes> modes_of(const Result& result, const Expectation& expectation);

/// Whether attempts differ in their kinds.
bool disagree(std::span<const Kinds> attempts);

}  // namespace assay
