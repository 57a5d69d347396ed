#include "harness/model/run_info.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

namespace assay {

const Words& spellings(RunState) {
  static const Words names{"", "running", "interrupted", "stopped", "partial", "complete"};
  return names;
}

const Words& spellings(Narrowing) {
  static const Words names{"", "unlisted", "listed"};
  return names;
}

namespace {

std::set<std::string> toolchain_names(const RunInfo& info) {
  std::set<std::string> names;
  for (const ToolchainInfo& toolchain : info.toolchains) names.insert(toolchain.name);
  return names;
}

}  // namespace

bool known_to_differ(const std::string& one, const std::string& other) {
  return !one.empty() && !other.empty() && one != other;
}

std::string first_difference(const RunInfo& run, const RunInfo& model) {
  if (known_to_differ(run.torch, model.torch))
    return fmt::format("PyTorch {}, not {}", run.torch, model.torch);
  if (run.seed != model.seed) return fmt::format("seed {}, not {}", run.seed, model.seed);
  if (run.config != model.config) {
    const auto shown = [](const Words& config) {
      return config.empty() ? "no --config" : fmt::format("--config {}", fmt::join(config, " --config "));
    };
    return fmt::format("{}, not {}", shown(run.config), shown(model.config));
  }
  if (!known_to_differ(run.selection, model.selection)) return "";
  return run.selected == model.selected
             ? "another selection of tests, or another device, wrapper, --stress or --static"
             : fmt::format("a selection of {} tests, not {}", run.selected, model.selected);
}

std::string toolchain_difference(const RunInfo& run, const RunInfo& model) {
  const auto ours = toolchain_names(run);
  const auto theirs = toolchain_names(model);
  if (ours.empty() || theirs.empty() || ours == theirs) return "";
  return fmt::format("the toolchains {}, not {}", fmt::join(ours, ","), fmt::join(theirs, ","));
}

}  // namespace assay
