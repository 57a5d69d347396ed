#include "runner/cli/command_line.hpp"
#include "runner/commands/commands.hpp"

namespace assay {
namespace {

void add_check_command(CommandLine& line) {
  CLI::App* check = line.add("check", check_command, "Say whether code that Inductor emitted is dynamic");
  line.add_arguments(check, "FILE", "An output_code.py, a TORCH_LOGS=output_code log or a kernel's source")
      ->required();
  check->add_flag("--json", line.options().json, "Print one line of JSON for each file");
}

void add_table_commands(CommandLine& line) {
  CLI::App* show = line.add("show", show_command, "Print the details of one test of the last run");
  line.add_arguments(show, "NAME", "The name of a case, as the run printed it")->required()->expected(1);
  show->add_option("--run", line.options().run,
                   "Read this run instead: a folder, or @1 for the run before the last")
      ->type_name("RESULTS");
  line.add_tables(show);
  line.add_out(show);

  CLI::App* update =
      line.add("update", update_command, "Change the table so that it expects the last run's results");
  line.add_arguments(
      update, "RESULTS",
      "Output folders, results files, or @1 for the run before the last (default: the last run)");
  update->add_flag("--dry-run", line.options().dry_run, "Print the changes without making them");
  update->add_flag("--sharpen", line.options().sharpen,
                   "Also make existing entries more exact: add the dtypes, and what differs in a mismatch");
  line.add_tables(update);
  line.add_out(update);

  CLI::App* lint =
      line.add("lint", lint_command, "Find stale, duplicate and conflicting entries in the table");
  line.add_arguments(lint, "PATH", "Case files and folders (default: the bundled cases)");
  lint->add_flag("--fix", line.options().fix, "Delete the entries that are safe to delete");
  lint->add_flag("--dry-run", line.options().dry_run, "With --fix, print the changes without making them");
  line.add_suites(lint);
  line.add_tables(lint);
  line.add_cache(lint);

  CLI::App* from_pytorch =
      line.add("import", import_command, "Convert PyTorch's test_failures dictionary into a table");
  line.add_arguments(from_pytorch, "FILE", "A Python file; it is read, never run")->required()->expected(1);
  line.add_tables(
      line.add("export", export_command, "Convert the table into PyTorch's test_failures dictionary"));

  CLI::App* diff = line.add("diff", diff_command, "Compare two runs, and exit 1 on a regression");
  line.add_arguments(diff, "RESULTS",
                     "The old run and the new one: two output folders, or @1 @0 for the last two runs")
      ->required()
      ->expected(2);
  line.add_out(diff);
}

void add_report_command(CommandLine& line) {
  CLI::App* report =
      line.add("report", report_command, "Write a run's report again, as HTML, JUnit XML and Markdown");
  line.add_arguments(
      report, "RESULTS",
      "Output folders, results files, or @1 for the run before the last (default: the last run)");
  report->add_option("--baseline", line.options().baseline, "An older run to compare with")
      ->type_name("RESULTS");
  line.add_out(report);
}

void add_coverage_command(CommandLine& line) {
  CLI::App* coverage =
      line.add("coverage", coverage_command, "List the parts of Inductor that a run did not reach");
  line.add_arguments(coverage, "RESULTS", "Runs that were made with --coverage (default: the last run)");
  coverage->add_flag("--json", line.options().json, "Print JSON, with a case for each part that was reached");
  line.add_out(coverage);
}

}  // namespace

void add_reading_commands(CommandLine& line) {
  add_check_command(line);
  add_table_commands(line);
  add_report_command(line);
  add_coverage_command(line);
}

}  // namespace assay
