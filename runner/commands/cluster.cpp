#include "runner/commands/cluster.hpp"

#include <fmt/format.h>

#include "runner/commands/suites.hpp"

namespace assay {
namespace {

/// The options that mean the same on a worker.
std::vector<std::string> shared_options(const Options& options, const Plan& plan) {
  std::vector<std::string> words{
      "--device=" + plan.device, "--wrapper=" + name_of(plan.wrapper), fmt::format("--seed={}", plan.seed),
      fmt::format("--timeout={}", options.timeout), fmt::format("--samples={}", options.samples)};
  for (const std::string& toolchain : options.toolchains) words.push_back("--toolchain=" + toolchain);
  for (const std::string& setting : options.config) words.push_back("--config=" + setting);
  if (!options.cache_dir.empty()) words.push_back("--cache-dir=" + fs::absolute(options.cache_dir).string());
  words.push_back(fmt::format("--cache-limit={}", plan.builder.cache_limit));
  for (const auto& [given, flag] : {std::pair{options.no_cache, "--no-cache"},
                                    {options.no_batch, "--no-batch"},
                                    {options.coverage, "--coverage"},
                                    {options.stress, "--stress"},
                                    {options.static_shapes, "--static"},
                                    {options.no_prove, "--no-prove"},
                                    {options.fail_fast, "--fail-fast"}}) {
    if (given) words.emplace_back(flag);
  }
  return words;
}

}  // namespace

ClusterRun cluster_run_of(const Options& options, const Plan& plan, DaskPython client) {
  ClusterRun run{.address = options.dask,
                 .client = std::move(client),
                 .out = fs::absolute(options.out).lexically_normal(),
                 .options = shared_options(options, plan)};
  for (const std::string& path : options.arguments) {
    if (fs::is_directory(path)) run.folders.push_back(fs::absolute(path).lexically_normal());
  }
  run.suite_option = [](const Test& test) {
    const auto words = arguments_for_file_of(test);
    return words.size() > 1 ? words[0] + "=" + words[1] : "";
  };
  return run;
}

}  // namespace assay
