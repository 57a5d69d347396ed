#include "reports/report.hpp"

#include <optional>

#include "harness/base/terminal.hpp"
#include "runner/commands/commands.hpp"

namespace assay {

int report_command(const Options& options) {
  const std::vector<StoredRun> runs = open_runs(options);
  std::optional<StoredRun> baseline;
  if (!options.baseline.empty()) baseline = open_run(run_named(options.baseline, options));
  print_line(display_path(write_report(runs, baseline ? &*baseline : nullptr, options.out / "report")));
  // The verdict on the tests is `run`'s to give: a step that reports on a red run has done its job.
  return 0;
}

}  // namespace assay
