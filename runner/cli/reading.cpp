#include "runner/cli/command_line.hpp"
#include "runner/commands/commands.hpp"

namespace assay {
namespace {

void add_check_command(CommandLine& line) {
  CLI::App* check = line.add("check", check_command, "Say whether code that Inductor emitted is dynamic");
  line.add_arguments(check, "FILE", "An output_code.py, a TORCH_LOGS=output_code log or a kernel's source")
      ->required();
  check->add_flag("--json", line.options().json, "Print one JSON object a file");
}

void add_table_commands(CommandLine& line) {
  CLI::App* show = line.add("show", show_command, "Explain a test of the last run");
  line.add_arguments(show, "NAME", "A case, or test_CASE_dynamic_shapes_DEVICE")->required()->expected(1);
  show->add_option("--run", line.options().run, "Another run than the last, such as @1 for the one before")
      ->type_name("RESULTS");
  line.add_tables(show);
  line.add_out(show);

  CLI::App* update = line.add("update", update_command, "Rewrite the table so that it expects the results");
  line.add_arguments(update, "RESULTS", "Runs' folders or results files (default: the run in OUT)");
  update->add_flag("--dry-run", line.options().dry_run, "Only show the diff");
  update->add_flag("--sharpen", line.options().sharpen,
                   "Also add the aspects and dtypes that were seen to entries that hold");
  line.add_tables(update);
  line.add_out(update);

  CLI::App* lint = line.add("lint", lint_command, "Find stale, duplicate and conflicting entries");
  line.add_arguments(lint, "PATH", "Case files and folders (default: the bundled cases)");
  lint->add_flag("--fix", line.options().fix, "Delete the lines that can safely go");
  lint->add_flag("--dry-run", line.options().dry_run, "With --fix, only show the diff");
  line.add_suites(lint);
  line.add_tables(lint);
  line.add_cache(lint);

  CLI::App* from_pytorch = line.add("import", import_command, "Print PyTorch's test_failures as a table");
  line.add_arguments(from_pytorch, "FILE", "A Python file; it is read, never run")->required()->expected(1);
  line.add_tables(line.add("export", export_command, "Print the table as PyTorch's test_failures"));

  CLI::App* diff = line.add("diff", diff_command, "Compare two runs, and exit 1 on a regression");
  line.add_arguments(diff, "RESULTS", "The old run, then the new one, such as @1 @0")
      ->required()
      ->expected(2);
  line.add_out(diff);
}

void add_report_command(CommandLine& line) {
  CLI::App* report =
      line.add("report", report_command, "Write HTML, JUnit XML and Markdown into OUT/report/");
  line.add_arguments(report, "RESULTS", "Runs' folders or results files (default: the run in OUT)");
  report->add_option("--baseline", line.options().baseline, "An older run to compare with")
      ->type_name("RESULTS");
  line.add_out(report);
}

void add_coverage_command(CommandLine& line) {
  CLI::App* coverage =
      line.add("coverage", coverage_command, "Say which lowerings and overrides runs left out");
  line.add_arguments(coverage, "RESULTS", "Runs that were made with --coverage (default: the run in OUT)");
  coverage->add_flag("--json", line.options().json, "Print each item, with a case that exercised it");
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
