#include <algorithm>

#include "reports/report.hpp"
#include "runner/commands/commands.hpp"
#include "runner/commands/exit_status.hpp"
#include "runner/commands/running.hpp"
#include "runner/commands/watch.hpp"
#include "runner/print/progress.hpp"
#include "runner/print/run_summary.hpp"

namespace assay {

namespace {

int run_and_report(const Options& options, KeptServer* server) {
  const StoredRun run = [&] {
    Progress progress(!options.show_output && !options.pdb);
    return run_selection(options, progress, {}, server);
  }();
  print_summary(run, write_report({&run, 1}, nullptr, run.folder / "report"));
  if (options.coverage) print_coverage(run.folder);
  if (run.info.state == RunState::interrupted) return interrupted_status;
  return std::ranges::all_of(run.results, &Result::expected) ? 0 : 1;
}

}  // namespace

int run_command(const Options& options) {
  if (!options.watch) return run_and_report(options, nullptr);
  Options each_time = options;
  each_time.changed = true;
  watch(each_time, [&](KeptServer& server) { run_and_report(each_time, &server); });
  return interrupted_status;
}

}  // namespace assay
