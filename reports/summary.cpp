#include "reports/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "harness/base/text.hpp"
#include "harness/table/diff.hpp"

namespace assay {
namespace {

auto identity(const ReportedTest& test) {
  const Configuration& under = test.result->configuration;
  return std::tie(test.result->case_name, under.dtype, under.device, under.wrapper, test.column);
}

size_t column_for(Summary& summary, const std::string& toolchain, const std::string& torch) {
  const auto found = std::ranges::find_if(summary.columns, [&](const Column& column) {
    return column.info.name == toolchain && column.torch == torch;
  });
  if (found != summary.columns.end()) return found - summary.columns.begin();
  summary.columns.push_back({.label = toolchain, .torch = torch, .info = {.name = toolchain}});
  return summary.columns.size() - 1;
}

void gather_tests(Summary& summary) {
  for (const StoredRun& run : summary.runs) {
    for (const ToolchainInfo& toolchain : run.info.toolchains) {
      summary.columns[column_for(summary, toolchain.name, run.info.torch)].info = toolchain;
    }
    for (const Result& result : run.results) {
      const Configuration& under = result.configuration;
      summary.tests.push_back({&result, &run, column_for(summary, under.toolchain, under.torch)});
    }
  }
  // Reversed, so that `unique` keeps the later of two.
  std::ranges::reverse(summary.tests);
  std::ranges::stable_sort(summary.tests, {}, identity);
  const auto repeats = std::ranges::unique(summary.tests, {}, identity);
  if (!repeats.empty()) {
    summary.notes.push_back(fmt::format("Left out: {} of tests that have a later one.",
                                        count_of(repeats.size(), "earlier result")));
  }
  summary.tests.erase(repeats.begin(), repeats.end());
}

void label_columns(std::vector<Column>& columns) {
  if (std::ranges::all_of(columns, [&](const Column& column) { return column.torch == columns[0].torch; }))
    return;
  for (Column& column : columns) {
    if (!column.torch.empty()) column.label += " torch-" + column.torch;
  }
}

void count_and_group(Summary& summary) {
  std::map<std::string, size_t> groups;
  for (size_t at = 0; at < summary.tests.size(); ++at) {
    ReportedTest& test = summary.tests[at];
    summary.tally.add(*test.result);
    summary.columns[test.column].tally.add(*test.result);
    auto cause = cause_of(*test.result);
    if (!cause) continue;
    const auto [place, is_new] = groups.try_emplace(cause->key, summary.groups.size());
    if (is_new) summary.groups.push_back({std::move(*cause)});
    test.group = place->second;
    if (!test.result->expected) summary.groups[place->second].unexpected.push_back(at);
  }
}

void compare(Summary& summary) {
  std::vector<Result> merged;
  merged.reserve(summary.tests.size());
  for (const ReportedTest& test : summary.tests) merged.push_back(*test.result);
  const RunDiff diff = diff_runs(summary.baseline->results, merged);
  const auto mark = [&](const std::vector<ResultPair>& pairs, Change change) {
    for (const auto& [before, after] : pairs) {
      ReportedTest& test = summary.tests[after - merged.data()];
      test.before = before;
      test.change = change;
    }
  };
  mark(diff.unchanged, Change::none);
  mark(diff.regressions, Change::regression);
  mark(diff.fixes, Change::fix);
  mark(diff.changed, Change::changed);
  mark(diff.added, Change::added);
  for (const ResultPair& pair : diff.vanished) summary.vanished.push_back(pair.before);
}

void note_shards(Summary& summary) {
  std::set<std::string> shards;
  for (const StoredRun& run : summary.runs) {
    if (run.info.shard.empty()) return;
    shards.insert(run.info.shard);
  }
  if (shards.empty() || shards.begin()->ends_with(fmt::format("/{}", shards.size()))) return;
  summary.notes.push_back(fmt::format("This is only shard {} of the tests.", fmt::join(shards, ", ")));
}

void note_gaps(Summary& summary) {
  for (const StoredRun& run : summary.runs) {
    const std::string gap = why_incomplete(run);
    if (gap.empty()) continue;
    summary.gaps.push_back(summary.runs.size() == 1
                               ? fmt::format("The run {}.", gap)
                               : fmt::format("The run in {} {}.", display_path(run.folder), gap));
  }
  if (const std::string gap = summary.baseline ? why_incomplete(*summary.baseline) : ""; !gap.empty()) {
    summary.notes.push_back(fmt::format("The baseline {}.", gap));
  }
}

}  // namespace

void Tally::add(const Result& result) {
  ++total;
  ++verdicts.at(static_cast<size_t>(result.verdict));
  if (!result.expected) ++unexpected;
  if (result.verdict == Verdict::pass && !shortfall(result).empty()) ++never_ran;
}

Summary summarise_runs(std::span<const StoredRun> runs, const StoredRun* baseline) {
  Summary summary{.runs = runs, .baseline = baseline};
  gather_tests(summary);
  label_columns(summary.columns);
  count_and_group(summary);
  if (baseline != nullptr) compare(summary);
  note_gaps(summary);
  note_shards(summary);
  return summary;
}

std::string headline(const Summary& summary) {
  const Tally& tally = summary.tally;
  if (tally.total == 0) return "No results";
  const std::string tests = count_of(tally.total, "test");
  const std::string prefix = summary.gaps.empty() ? "" : "Incomplete run: ";
  if (tally.unexpected > 0) {
    return fmt::format("{}{} of {} unexpected, from {}", prefix, tally.unexpected, tests,
                       count_of(unexpected_groups(summary).size(), "cause"));
  }
  if (tally.of(Verdict::skip) == tally.total) return fmt::format("{}{} skipped, and none ran", prefix, tests);
  return fmt::format("{}{} as expected{}", prefix, tests,
                     tally.never_ran == 0 ? "" : fmt::format(", {} built but not run", tally.never_ran));
}

std::vector<const Group*> unexpected_groups(const Summary& summary) {
  std::vector<const Group*> groups;
  for (const Group& group : summary.groups) {
    if (!group.unexpected.empty()) groups.push_back(&group);
  }
  std::ranges::stable_sort(groups, {}, [](const Group* group) {
    return std::pair(group->cause.origin, -std::ssize(group->unexpected));
  });
  return groups;
}

std::vector<const ReportedTest*> tests_with(const Summary& summary, Change change) {
  std::vector<const ReportedTest*> tests;
  for (const ReportedTest& test : summary.tests) {
    if (test.change == change) tests.push_back(&test);
  }
  return tests;
}

std::string change_summary(const Summary& summary) {
  const auto count = [&](Change change) { return tests_with(summary, change).size(); };
  std::string text =
      fmt::format("{}, {} fixed", count_of(count(Change::regression), "regression"), count(Change::fix));
  const auto add = [&](size_t amount, std::string_view what) {
    if (amount > 0) text += fmt::format(", {} {}", amount, what);
  };
  add(count(Change::changed), "changed");
  add(count(Change::added), "new");
  add(summary.vanished.size(), "vanished");
  return text;
}

std::string shortfall(const Result& result) {
  return result.reached.empty() || result.reached == "ran" ? "" : result.reached + " only";
}

}  // namespace assay
