#include "harness/table/diff.hpp"

#include <fmt/format.h>

#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "runner/commands/commands.hpp"

namespace assay {
namespace {

void print_section(std::string_view heading, Style style, const std::vector<ResultPair>& pairs) {
  if (pairs.empty()) return;
  print_line(fmt::format("{} ({})", heading, pairs.size()), style);
  for (const ResultPair& pair : pairs) {
    std::string change = outcome_of(pair.latest());
    if (pair.before != nullptr && pair.after != nullptr) {
      const std::string& toolchain = pair.before->configuration.toolchain;
      change = fmt::format(
          "{}{} -> {}", outcome_of(*pair.before),
          toolchain == pair.after->configuration.toolchain ? "" : fmt::format(" on {}", toolchain), change);
    }
    print_line(fmt::format("  {}: {}", title_of(pair.latest()), change));
  }
  print_line();
}

}  // namespace

int diff_command(const Options& options) {
  const std::vector<StoredRun> runs = open_runs(options);
  const RunDiff diff = diff_runs(runs.at(0).results, runs.at(1).results);
  print_section("Regressions", Style::red, diff.regressions);
  print_section("Fixes", Style::green, diff.fixes);
  print_section("Changed kinds", Style::yellow, diff.changed);
  print_section("New", Style::bold, diff.added);
  print_section("Vanished", Style::bold, diff.vanished);
  print_line(fmt::format("{}, {} fixed, {} changed, {} new, {} vanished, {} unchanged",
                         count_of(diff.regressions.size(), "regression"), diff.fixes.size(),
                         diff.changed.size(), diff.added.size(), diff.vanished.size(),
                         diff.unchanged.size()));
  // What did not run cannot regress, so its silence is no good news.
  bool are_whole = true;
  for (const StoredRun& run : runs) {
    std::string gap = why_incomplete(run);
    if (gap.empty() && is_all_skipped(run)) gap = "has only skipped tests: nothing ran";
    if (gap.empty()) continue;
    print_line(fmt::format("The comparison is incomplete: the run in {} {}.", display_path(run.folder), gap),
               Style::red);
    are_whole = false;
  }
  return are_whole && diff.regressions.empty() ? 0 : 1;
}

}  // namespace assay
