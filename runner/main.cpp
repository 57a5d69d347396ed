#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "harness/model/vocabulary.hpp"
#include "runner/commands/commands.hpp"
#include "runner/exit_status.hpp"
#include "runner/suites.hpp"

namespace assay {
namespace {

/// Accepts the words in any letter case, and names the nearest for anything else.
CLI::Validator one_of(const Words& words) {
  const auto check = [words](std::string& value) {
    const std::string word = replace_all(to_lower(trim(value)), "torch.", "");
    if (std::ranges::find(words, word) != words.end()) {
      value = word;
      return std::string();
    }
    const std::string guess = nearest(word, words);
    return fmt::format("unknown value '{}'{} Choose from {}.", value,
                       guess.empty() ? "." : fmt::format("; did you mean {}?", guess),
                       fmt::join(words, ", "));
  };
  return {check, ""};
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "assay " ASSAY_VERSION);
    app_.require_subcommand(0, 1);
    add_commands();  // First, since commands would inherit the footer.
    app_.footer(
        "From a checkout, `./assay ctest [ARGS]` runs the cases and assay's own tests under CTest, "
        "and `./assay bench [ARGS]` times assay against plain torch.compile.\n"
        "Exit status: 0, all as expected; 1, something unexpected; 2, a wrong call, bad input or a broken "
        "environment.");
  }

  int run(int argc, char** argv) {
    options_.command_line.assign(argv, argv + argc);
    options_.command_line[0] = "assay";
    if (argc > 1 && argv[1][0] != '-') refuse_unknown_command(argv[1]);
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      const auto chosen = app_.get_subcommands();
      throw Error(error.what(),
                  fmt::format("See `assay {}--help`.", chosen.empty() ? "" : chosen[0]->get_name() + " "));
    }
    for (const auto& [command, action] : commands_) {
      if (command->parsed()) return action(options_);
    }
    print(app_.help(), Style::plain, stderr);
    return 2;
  }

 private:
  using Action = int (*)(const Options&);

  void add_commands() {
    add_running_commands();
    add_check_command();
    add_table_commands();
    add_report_command();
    add_coverage_command();
  }

  void add_running_commands() {
    CLI::App* run = add("run", run_command, "Run cases through Inductor, and judge them");
    add_selection(run);
    add_tables(run);
    add_out(run);
    add_wrapper(run);
    add_list(run, "--model", options_.models, "Run these pretrained models, by hub name or folder");
    run->add_option("--samples", options_.samples, "Of each operator in the opinfo suite (default: 2)")
        ->check(CLI::Range(1, 300).description(""))
        ->type_name("N");
    run->add_flag("--coverage", options_.coverage, "Record which lowerings and overrides are exercised");
    run->add_flag("--no-cache", options_.no_cache, "Reuse no compiled kernel; precompiled headers stay");
    run->add_flag("--no-batch", options_.no_batch,
                  "Give each test a worker, and each kernel a file, of its own");
    run->add_option("-j,--jobs", options_.jobs, "Processes at a time (default: what cores and memory allow)")
        ->check(CLI::Range(1, 1024).description(""))
        ->type_name("N");
    run->add_option("--timeout", options_.timeout,
                    "For a test's codegen, and again for its run (default: 120)")
        ->check(CLI::Range(0.01, 1e7).description(""))
        ->type_name("SECONDS");
    run->add_option("--seed", options_.seed, "Seeds the inputs (default: 0)")
        ->check(CLI::Range(0.0, 1e19).description(""))
        ->type_name("N");

    CLI::App* list = add("list", list_command, "Print one test a line");
    add_selection(list);
    list->add_flag("--json", options_.json, "Print a JSON object a line");

    add("toolchains", toolchains_command, "Print the toolchains, and what an absent one needs");
    add_arguments(add("setup", setup_command, "Install toolchains, from conda-forge or Debian"), "NAME",
                  "Names from `assay toolchains`, a version such as gcc-13, or all")
        ->required();
  }

  void add_check_command() {
    CLI::App* check = add("check", check_command, "Say whether code that Inductor emitted is dynamic");
    add_arguments(check, "FILE", "An output_code.py, a TORCH_LOGS=output_code log or a kernel's source")
        ->required();
    check->add_flag("--json", options_.json, "Print one JSON object a file");
  }

  void add_table_commands() {
    CLI::App* show = add("show", show_command, "Explain a test of the last run");
    add_arguments(show, "NAME", "A case, or test_CASE_dynamic_shapes_DEVICE")->required()->expected(1);
    add_tables(show);
    add_out(show);

    CLI::App* update = add("update", update_command, "Rewrite the table so that it expects the results");
    add_arguments(update, "RESULTS", "Runs' folders or results files (default: the run in OUT)");
    update->add_flag("--dry-run", options_.dry_run, "Only show the diff");
    add_tables(update);
    add_out(update);

    CLI::App* lint = add("lint", lint_command, "Find stale, duplicate and conflicting entries");
    add_arguments(lint, "PATH", "Case files and folders (default: the bundled cases)");
    lint->add_flag("--fix", options_.fix, "Delete the lines that can safely go");
    lint->add_flag("--dry-run", options_.dry_run, "With --fix, only show the diff");
    add_suites(lint);
    add_tables(lint);
    add_cache(lint);

    CLI::App* from_pytorch = add("import", import_command, "Print PyTorch's test_failures as a table");
    add_arguments(from_pytorch, "FILE", "A Python file; it is read, never run")->required()->expected(1);
    add_tables(add("export", export_command, "Print the table as PyTorch's test_failures"));

    CLI::App* diff = add("diff", diff_command, "Compare two runs, and exit 1 on a regression");
    add_arguments(diff, "RESULTS", "The old run, then the new one")->required()->expected(2);
  }

  void add_report_command() {
    CLI::App* report = add("report", report_command, "Write HTML, JUnit XML and Markdown into OUT/report/");
    add_arguments(report, "RESULTS", "Runs' folders or results files (default: the run in OUT)");
    report->add_option("--baseline", options_.baseline, "An older run to compare with")->type_name("RESULTS");
    add_out(report);
  }

  void add_coverage_command() {
    CLI::App* coverage = add("coverage", coverage_command, "Say which lowerings and overrides runs left out");
    add_arguments(coverage, "RESULTS", "Runs that were made with --coverage (default: the run in OUT)");
    coverage->add_flag("--json", options_.json, "Print each item, with a case that exercised it");
    add_out(coverage);
  }

  void add_wrapper(CLI::App* command) {
    command->add_option("--wrapper", options_.wrapper, "python (the default), cpp or aoti")
        ->transform(one_of(wrappers))
        ->type_name("NAME");
  }

  void add_suites(CLI::App* command) {
    add_list(command, "--suite", options_.suites, "The tests of these suites: opinfo, models")
        ->transform(one_of(suite_names));
  }

  CLI::App* add(const char* name, Action action, const char* summary) {
    return commands_.emplace_back(app_.add_subcommand(name, summary), action).first;
  }

  CLI::Option* add_arguments(CLI::App* command, const char* name, const char* help) {
    return command->add_option(name, options_.arguments, help)->type_name("");
  }

  static CLI::Option* add_list(CLI::App* command, const char* name, Words& list, const char* help) {
    return command->add_option(name, list, help)->delimiter(',')->allow_extra_args(false)->type_name("LIST");
  }

  void add_tables(CLI::App* command) {
    command
        ->add_option(
            "--expectations", options_.expectations,
            "A table, a folder of tables, or none; repeat it for overlays (default: the bundled ones)")
        ->allow_extra_args(false)
        ->type_name("FILE");
  }

  void add_out(CLI::App* command) {
    command->add_option("--out", options_.out, "The run's folder (default: generated/ in the checkout)")
        ->type_name("DIR");
  }

  void add_cache(CLI::App* command) {
    command->add_option("--cache-dir", options_.cache_dir, "Where kernels and precompiled headers are kept")
        ->type_name("DIR");
  }

  void add_configuration(CLI::App* command) {
    command->add_option("--device", options_.device, "cpu (the default), cuda or xpu")
        ->transform(one_of(devices))
        ->type_name("NAME");
    add_list(command, "--dtype", options_.dtypes, "Only these dtypes")->transform(one_of(dtypes));
    add_list(command, "--toolchain", options_.toolchains,
             "Names from `assay toolchains`, or all (default: the compiler that Inductor picks)");
  }

  void add_selection(CLI::App* command) {
    add_arguments(command, "PATH", "Case files and folders (default: the bundled cases)");
    command->add_option("-k", options_.keywords, "Only tests that match, as in pytest: 'pool and not max'")
        ->type_name("EXPR");
    add_suites(command);
    add_configuration(command);
    command->add_option("--shard", options_.shard, "Only part K of N, counted from 1")->type_name("K/N");
    add_cache(command);
  }

  void refuse_unknown_command(const std::string& word) const {
    Words names;
    for (const auto& [command, action] : commands_) names.push_back(command->get_name());
    if (std::ranges::find(names, word) != names.end()) return;
    const std::string guess = nearest(word, names);
    throw Error(fmt::format("unknown command '{}'", word),
                guess.empty() ? "See `assay --help`." : fmt::format("Did you mean `assay {}`?", guess));
  }

  CLI::App app_{"assay: the conformance harness for TorchInductor", "assay"};
  Options options_;
  std::vector<std::pair<CLI::App*, Action>> commands_;
};

}  // namespace
}  // namespace assay

int main(int argc, char** argv) {
  return assay::exit_status_of([&] { return assay::CommandLine().run(argc, argv); });
}
