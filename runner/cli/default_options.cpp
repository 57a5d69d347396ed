#include "runner/cli/default_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/text.hpp"

namespace assay {
namespace {

/// What assay.toml calls an option, or "" if it cannot set it.
std::string key_of(const CLI::Option& option) {
  if (option.get_positional()) return option.get_name() == "PATH" ? "paths" : "";
  const std::string& name = option.get_lnames().empty() ? option.get_snames()[0] : option.get_lnames()[0];
  return name == "help" ? "" : name;
}

bool takes_paths(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  return option.get_positional() || type == "DIR" || type == "FILE" || type == "RESULTS";
}

void refuse_unknown_keys(const Defaults& defaults, const CLI::App& app) {
  std::vector<std::string> keys;
  for (const CLI::App* command : app.get_subcommands({})) {
    for (const CLI::Option* option : command->get_options()) keys.push_back(key_of(*option));
  }
  std::erase(keys, "");
  for (const auto& setting : defaults.settings) {
    if (std::ranges::count(keys, setting.key) > 0) continue;
    const std::string guess = nearest(setting.key, keys);
    throw defaults.error_at(setting.line, fmt::format("unknown option '{}'", setting.key),
                            guess.empty()
                                ? "A key is `paths`, or an option of a command: see `assay run --help`."
                                : fmt::format("Did you mean {}?", guess));
  }
}

/// A suite on the command line takes the place of the default cases, but for `lint`, which checks both.
bool replaces_paths(const CLI::App& command) {
  return command.get_name() != "lint" &&
         std::ranges::any_of(command.get_options(), [](const CLI::Option* option) {
           return option->count() > 0 && (key_of(*option) == "suite" || key_of(*option) == "model");
         });
}

}  // namespace

void apply_defaults(const Defaults& defaults, const CLI::App& app, CLI::App& command) {
  refuse_unknown_keys(defaults, app);
  const bool without_paths = replaces_paths(command);
  for (CLI::Option* option : command.get_options()) {
    const auto setting = std::ranges::find(defaults.settings, key_of(*option), &Defaults::Setting::key);
    if (setting == defaults.settings.end() || setting->values.empty() || option->count() > 0) continue;
    if (without_paths && option->get_positional()) continue;
    try {
      for (const std::string& value : setting->values)
        option->add_result(takes_paths(*option) && value != "none" ? defaults.resolve(value) : value);
      option->run_callback();
    } catch (const CLI::Error& error) {
      throw defaults.error_at(setting->line, error.what(),
                              fmt::format("See `assay {} --help`.", command.get_name()));
    }
  }
}

}  // namespace assay
