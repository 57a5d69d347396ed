#pragma once

#include <map>
#include <span>
#include <vector>

#include "harness/table/expectations.hpp"

// What an update must make of one case's entries. Beside the results, it defends the configurations
// that are known to matter and that the results do not hold; docs/table.md lists them.
namespace assay {

/// What the tables must say at a point.
struct RequiredOutcome {
  Point point;
  Expectation expectation;
  const Entry* decider = nullptr;      ///< before the update
  const Result* result = nullptr;      ///< one that was seen here; null if the point is only defended
  std::vector<FailureModes> attempts;  ///< of all that were seen here
};

/// The configurations that the tables are kept for, beyond those of the results.
struct Scope {
  std::vector<Condition> configurations;  ///< none: gcc and clang
  std::vector<Value> dtypes;              ///< those that any case may have without a result; `unknown` is any
  std::map<std::string, std::vector<Value>> left_out;  ///< those that a certain case is known to have
};

/// A required outcome for each point of the results, which all ran and hold no case-error.
std::vector<RequiredOutcome> required_outcomes_of(std::span<const Result* const> results,
                                                  std::span<const Entry* const> entries);

/// Whether the tables already meet a required outcome.
bool is_met(const RequiredOutcome& outcome, const Entry* decider);

/// Adds required outcomes that the rest stay as it is. `not_run` are the results that say nothing about the
/// case.
void defend_the_rest(std::vector<RequiredOutcome>& outcomes, std::span<const Entry* const> entries,
                     std::span<const Result* const> not_run, const Scope& scope,
                     const std::string& case_name);

}  // namespace assay
