#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/model/result.hpp"

namespace assay {

/// A test in two runs. It points into their results; one side is null if the test is new or vanished.
struct ResultPair {
  const Result* before = nullptr;
  const Result* after = nullptr;

  const Result& latest() const { return after != nullptr ? *after : *before; }
};

/// What tests did, whatever the tables said. Each list is in the order of names.
struct RunDiff {
  std::vector<ResultPair>
      regressions;                ///< passed, or failed only to be dynamic, and does worse; or a new mismatch
  std::vector<ResultPair> fixes;  ///< failed, and now passes
  std::vector<ResultPair> changed;  ///< fails in other ways, or is skipped on one side alone
  std::vector<ResultPair> added;
  std::vector<ResultPair> vanished;
  std::vector<ResultPair> unchanged;
};

/// Pairs the tests of a case, dtype, device and wrapper by their toolchains: by name first, and then,
/// where there is just one candidate, across versions, ISAs and at last compilers.
RunDiff diff_runs(std::span<const Result> before, std::span<const Result> after);

/// "pass", "skip", "static-loop, mismatch:values" or "flaky (crash)".
std::string outcome_of(const Result& result);

}  // namespace assay
