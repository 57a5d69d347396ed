#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/model/stored_run.hpp"
#include "reports/cause.hpp"

// Runs, merged and sorted into what every format shows. It points into the runs that it was made of.
namespace assay {

struct Tally {
  std::array<size_t, static_cast<size_t>(Verdict::flaky) + 1> verdicts{};
  size_t total = 0;
  size_t unexpected = 0;
  size_t never_ran = 0;  ///< passes whose kernels were not run

  void add(const Result& result);
  size_t of(Verdict verdict) const { return verdicts.at(static_cast<size_t>(verdict)); }
};

/// A toolchain under one version of PyTorch: a column of the matrix, and a page.
struct Column {
  std::string label;  ///< the toolchain's name, with PyTorch's version if the runs differ in it
  std::string torch;
  ToolchainInfo info;
  Tally tally;
};

/// What became of a test since the baseline, as `diff_runs` classes it.
enum class Change { none, regression, fix, changed, added };

struct ReportedTest {
  const Result* result = nullptr;
  const StoredRun* run = nullptr;
  size_t column = 0;
  std::optional<size_t> group;
  const Result* before = nullptr;  ///< the same test in the baseline
  Change change = Change::none;
};

/// The tests that share a cause.
struct Group {
  Cause cause;
  std::vector<size_t> unexpected;  ///< places in `Summary::tests`
};

struct Summary {
  std::span<const StoredRun> runs;
  const StoredRun* baseline = nullptr;
  std::vector<Column> columns;
  std::vector<ReportedTest> tests;  ///< by case, dtype, device, wrapper and column
  std::vector<Group> groups;
  std::vector<const Result*> vanished;  ///< tests that only the baseline has
  Tally tally;
  std::vector<std::string> gaps;   ///< why results are missing; empty if none is
  std::vector<std::string> notes;  ///< what else a reader should know of the runs
};

/// Where two runs hold the same test, the later one counts.
Summary summarise_runs(std::span<const StoredRun> runs, const StoredRun* baseline);

/// The verdict on the runs, in one line.
std::string headline(const Summary& summary);

/// The groups that have unexpected tests: by origin, and the largest first.
std::vector<const Group*> unexpected_groups(const Summary& summary);

std::vector<const ReportedTest*> tests_with(const Summary& summary, Change change);

/// What changed since the baseline, in one line.
std::string change_summary(const Summary& summary);

/// "compiled only" and the like for a test that has code which was not run, else "".
std::string shortfall(const Result& result);

}  // namespace assay
