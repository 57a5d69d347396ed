#pragma once

#include <CLI/CLI.hpp>

#include "harness/model/vocabulary.hpp"
#include "runner/commands/options.hpp"

namespace assay {

/// The parser, and the options that several commands share.
class CommandLine {
 public:
  using Action = int (*)(const Options&);

  CommandLine();

  /// Parses the words, runs their command and returns its exit status.
  int run(int argc, char** argv);

  Options& options() { return options_; }
  CLI::App* add(const char* name, Action action, const char* summary);
  CLI::Option* add_arguments(CLI::App* command, const char* name, const char* help);
  void add_cache(CLI::App* command);
  void add_configuration(CLI::App* command);
  void add_device(CLI::App* command);
  void add_out(CLI::App* command);
  void add_resources(CLI::App* command);
  void add_seed(CLI::App* command, const char* help);
  void add_selection(CLI::App* command);
  void add_suites(CLI::App* command);
  void add_tables(CLI::App* command);
  void add_toolchains(CLI::App* command);
  void add_wrapper(CLI::App* command);

 private:
  void refuse_unknown_command(const std::string& word) const;

  CLI::App app_{"assay finds bugs in torch.compile, by comparing it with eager PyTorch.", "assay"};
  Options options_;
  std::vector<std::pair<CLI::App*, Action>> commands_;
};

/// Accepts the words in any letter case, and names the nearest for anything else.
CLI::Validator one_of(const Words& words);

/// Accepts a number in that range. For anything else it asks for `wanted`: "seconds, such as 300".
CLI::Validator between(double least, double most, const char* wanted);

/// Adds an option that takes words with commas between them.
CLI::Option* add_list(CLI::App* command, const char* name, Words& list, const char* help);

// A file each, in the order of `assay --help`.
void add_running_commands(CommandLine& line);
void add_reading_commands(CommandLine& line);
void add_hunting_commands(CommandLine& line);
void add_setup_commands(CommandLine& line);

}  // namespace assay
