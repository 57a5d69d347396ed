#include "harness/store/merge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/terminal.hpp"
#include "reports/report.hpp"
#include "runner/commands/commands.hpp"
#include "runner/print/run_summary.hpp"

namespace assay {

int merge_command(const Options& options) {
  const std::vector<StoredRun> parts = open_runs(options);
  for (const StoredRun& part : parts) {
    if (!fs::exists(options.out) || !fs::equivalent(part.folder, options.out)) continue;
    throw Error(
        fmt::format("{} is one of the runs to merge, and would be replaced", display_path(options.out)),
        "Name another folder with --out.");
  }
  const std::vector<std::string> gaps = check_parts(parts);
  merge_runs(parts, gaps.empty(), options.command_line, fs::absolute(options.out));

  const StoredRun run = load_run(options.out);
  print_summary(run, write_report({&run, 1}, nullptr, run.folder / "report"));
  for (const std::string& gap : gaps) print_warning(gap);
  return gaps.empty() && std::ranges::all_of(run.results, &Result::expected) ? 0 : 1;
}

}  // namespace assay
