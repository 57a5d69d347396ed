#include "runner/cli/command_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/places.hpp"
#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "runner/cli/default_options.hpp"
#include "runner/commands/suites.hpp"

namespace assay {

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

CLI::Validator between(double least, double most, const char* wanted) {
  const auto check = [=](std::string& value) {
    return CLI::Range(least, most)(value).empty() ? "" : fmt::format("give {}, and not '{}'", wanted, value);
  };
  return {check, ""};
}

CommandLine::CommandLine() {
  app_.set_version_flag("--version", "assay " ASSAY_VERSION);
  app_.require_subcommand(0, 1);
  // A command inherits the heading under which the help lists it.
  app_.group("Run tests");
  add_running_commands(*this);
  app_.group("Read results, and keep the table of expected failures");
  add_reading_commands(*this);
  app_.group("Find bugs and their causes");
  add_hunting_commands(*this);
  app_.group("Set up");
  add_setup_commands(*this);
  // Last, since commands would inherit the footer.
  app_.footer(
      "`assay COMMAND --help` lists a command's options. New to assay? Start with " +
      display_path(project_folder() / "docs/tutorial.md") +
      "\n"
      "A checkout also has `./assay ctest` for assay's own tests, `./assay bench` for benchmarks, and "
      "`./assay vendor` for offline machines.\n"
      "Exit status: 0 if all was as expected, 1 if not, and 2 for a wrong option, bad input or a broken "
      "set-up.");
}

int CommandLine::run(int argc, char** argv) {
  options_.command_line.assign(argv, argv + argc);
  options_.command_line[0] = "assay";
  if (argc == 2 && options_.command_line[1] == "help") return app_.exit(CLI::CallForHelp());
  if (argc > 1 && argv[1][0] != '-') refuse_unknown_command(argv[1]);
  try {
    app_.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app_.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app_.get_subcommands();
    const std::string name = chosen.empty() ? "" : chosen[0]->get_name() + " ";
    if (name == "exec " && std::ranges::count(options_.command_line, "--") == 0)
      throw Error(error.what(), "Put `--` before your command: assay exec -- python train.py --lr 3");
    throw Error(error.what(), fmt::format("See `assay {}--help`.", name));
  }
  for (const auto& [command, action] : commands_) {
    if (!command->parsed()) continue;
    options_.names_tables = !options_.expectations.empty();
    apply_defaults(Defaults::load(), app_, *command);
    return action(options_);
  }
  print(app_.help(), Style::plain, stderr);
  return 2;
}

CLI::App* CommandLine::add(const char* name, Action action, const char* summary) {
  return commands_.emplace_back(app_.add_subcommand(name, summary), action).first;
}

CLI::Option* CommandLine::add_arguments(CLI::App* command, const char* name, const char* help) {
  return command->add_option(name, options_.arguments, help)->type_name("");
}

void CommandLine::add_cache(CLI::App* command) {
  command->add_option("--cache-dir", options_.cache_dir, "The folder for the cache of compiled kernels")
      ->type_name("DIR");
}

void CommandLine::add_configuration(CLI::App* command) {
  add_device(command);
  add_list(command, "--dtype", options_.dtypes, "Only these dtypes")->transform(one_of(dtypes));
  add_toolchains(command);
}

void CommandLine::add_device(CLI::App* command) {
  command->add_option("--device", options_.device, "cpu (the default), cuda or xpu")
      ->transform(one_of(devices))
      ->type_name("NAME");
}

void CommandLine::add_out(CLI::App* command) {
  command
      ->add_option(
          "--out", options_.out,
          "The folder of runs, where the last is read and a new one is written (default: generated/)")
      ->type_name("DIR");
}

void CommandLine::add_resources(CLI::App* command) {
  command
      ->add_option("-j,--jobs", options_.jobs,
                   "How many processes run at a time (default: as cores and memory allow)")
      ->check(between(1, 1024, "a number from 1 to 1024"))
      ->type_name("N");
  command
      ->add_option("--timeout", options_.timeout,
                   "The time limit for compiling a test, and again for running it (default: 120)")
      ->check(between(0.01, 1e7, "seconds, such as 300"))
      ->type_name("SECONDS");
}

void CommandLine::add_seed(CLI::App* command, const char* help) {
  command->add_option("--seed", options_.seed, help)
      ->check(between(0, 1e19, "a whole number from 0 up"))
      ->type_name("N");
}

void CommandLine::add_selection(CLI::App* command) {
  add_arguments(
      command, "PATH",
      "Files and folders with cases, test classes, scripts or pytest tests (default: the bundled cases)");
  command->add_option("-k", options_.keywords, "Only tests that match, as in pytest: 'pool and not max'")
      ->type_name("EXPR");
  add_suites(command);
  add_configuration(command);
  command
      ->add_option("--shard", options_.shard, "Split the tests into N parts, and take only part K (from 1)")
      ->type_name("K/N");
  command
      ->add_option("--only", options_.only,
                   "Only the tests in a results.jsonl, or in the output of `list --json`")
      ->type_name("FILE");
  add_cache(command);
}

void CommandLine::add_suites(CLI::App* command) {
  add_list(command, "--suite", options_.suites, "Use these suites: opinfo (PyTorch's operators), models")
      ->transform(one_of(suite_names));
}

void CommandLine::add_tables(CLI::App* command) {
  command
      ->add_option("--expectations", options_.expectations,
                   "The table of expected failures: a file, a folder, or none. If repeated, later tables win "
                   "(default: expectations/; for show and update, the tables that the run used)")
      ->allow_extra_args(false)
      ->type_name("FILE");
}

void CommandLine::add_toolchains(CLI::App* command) {
  add_list(command, "--toolchain", options_.toolchains,
           "Compilers to use: names from `assay toolchains`, or all (default: $CXX or g++)");
}

void CommandLine::add_wrapper(CLI::App* command) {
  const auto take = [this](const std::string& name) { options_.wrapper = parse_name<Wrapper>(name).value(); };
  command
      ->add_option_function<std::string>(
          "--wrapper", take,
          "The code that calls the kernels: python (the default), cpp, or aoti for AOTInductor")
      ->transform(one_of(wrappers))
      ->type_name("NAME");
}

void CommandLine::refuse_unknown_command(const std::string& word) const {
  Words names;
  for (const auto& [command, action] : commands_) names.push_back(command->get_name());
  if (std::ranges::find(names, word) != names.end()) return;
  const std::string guess = nearest(word, names);
  throw Error(fmt::format("unknown command '{}'", word),
              guess.empty() ? "See `assay --help`." : fmt::format("Did you mean `assay {}`?", guess));
}

CLI::Option* add_list(CLI::App* command, const char* name, Words& list, const char* help) {
  return command->add_option(name, list, help)->delimiter(',')->allow_extra_args(false)->type_name("LIST");
}

}  // namespace assay
