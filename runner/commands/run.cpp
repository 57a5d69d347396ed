#include <algorithm>

#include "reports/report.hpp"
#include "runner/commands/commands.hpp"
#include "runner/commands/exit_status.hpp"
#include "runner/commands/running.hpp"
#include "runner/print/progress.hpp"
#include "runner/print/run_summary.hpp"

namespace assay {

int run_command(const Options& options) {
  const StoredRun run = [&] {
    Progress progress(!options.show_output && !options.pdb);
    return run_selection(options, progress);
  }();
  print_summary(run, write_report({&run, 1}, nullptr, run.folder / "report"));
  if (options.coverage) print_coverage(run.folder);
  if (run.info.state == RunState::interrupted) return interrupted_status;
  return std::ranges::all_of(run.results, &Result::expected) ? 0 : 1;
}

}  // namespace assay
