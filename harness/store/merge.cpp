#include "harness/store/merge.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "harness/base/error.hpp"
#include "harness/model/shard.hpp"
#include "harness/store/recognition.hpp"

namespace assay {
namespace {

/// A results file may come without its run.json.
RunInfo info_of(const StoredRun& run) {
  RunInfo info = run.info;
  for (const Result& result : run.results) {
    const Configuration& under = result.configuration;
    if (info.torch.empty()) info.torch = under.torch;
    if (std::ranges::count(info.toolchains, under.toolchain, &ToolchainInfo::name) == 0) {
      info.toolchains.push_back({under.toolchain});
    }
  }
  return info;
}

void refuse_foreign(std::span<const StoredRun> runs) {
  // Each is held against the first that has a say on a point, since a field may be absent from some.
  const StoredRun* versioned = nullptr;
  const StoredRun* sharded = nullptr;
  const auto refuse = [](const StoredRun& run, const StoredRun& model, const std::string& difference) {
    if (difference.empty()) return;
    throw Error(fmt::format("{} does not belong with {}: it has {}", display_path(run.folder),
                            display_path(model.folder), difference),
                "Merge the shards of one call. `assay report` shows different runs side by side.");
  };
  for (const StoredRun& run : runs) {
    RunInfo info = info_of(run);
    if (versioned == nullptr && !info.torch.empty()) versioned = &run;
    if (!info.shard.empty()) {
      if (sharded == nullptr) sharded = &run;
      refuse(run, *sharded, first_difference(info, info_of(*sharded)));
      if (known_to_differ(info.sources, sharded->info.sources))
        refuse(run, *sharded, "another text in a case file");
      if (const size_t count = Shard::parse(sharded->info.shard).count;
          Shard::parse(info.shard).count != count) {
        refuse(run, *sharded, fmt::format("shard {}, not one of {}", info.shard, count));
      }
    }
    // Whole runs of different tests may be joined.
    info.selection.clear();
    if (!info.torch.empty()) refuse(run, *versioned, first_difference(info, info_of(*versioned)));
  }
}

void refuse_doubled(std::span<const StoredRun> runs) {
  std::map<std::string, const StoredRun*> holders;
  for (const StoredRun& run : runs) {
    const auto claim = [&](const std::string& what) {
      const auto [holder, is_new] = holders.try_emplace(what, &run);
      if (is_new) return;
      throw Error(fmt::format("{} is there twice: in {} and in {}", what,
                              display_path(holder->second->folder), display_path(run.folder)),
                  "Leave the duplicate out.");
    };
    if (!run.info.shard.empty()) {
      const std::string device = run.results.empty() ? "" : run.results[0].configuration.device + " ";
      for (const ToolchainInfo& toolchain : info_of(run).toolchains) {
        claim(fmt::format("shard {} [{}{}]", run.info.shard, device, toolchain.name));
      }
    }
    for (const Result& result : run.results) claim(title_of(result));
  }
}

std::vector<std::string> missing_shards(std::span<const StoredRun> runs) {
  std::map<std::string, std::set<size_t>> present;
  size_t count = 0;
  for (const StoredRun& run : runs) {
    if (run.info.shard.empty()) continue;
    const Shard shard = Shard::parse(run.info.shard);
    count = shard.count;
    for (const ToolchainInfo& toolchain : info_of(run).toolchains)
      present[toolchain.name].insert(shard.index);
  }
  std::vector<std::string> gaps;
  for (size_t index = 1; index <= count; ++index) {
    std::vector<std::string> lacking;
    for (const auto& [toolchain, indices] : present) {
      if (!indices.contains(index)) lacking.push_back(toolchain);
    }
    if (lacking.empty()) continue;
    gaps.push_back(fmt::format("shard {}/{} is missing", index, count));
    if (lacking.size() < present.size()) gaps.back() += fmt::format(" for {}", fmt::join(lacking, ", "));
  }
  return gaps;
}

/// A dtype that one part left out may be in another.
void join_narrowing(std::span<const StoredRun> runs, RunInfo& joined) {
  std::map<std::string, std::set<std::string>> left_out;
  joined.narrowing = Narrowing::listed;
  for (const StoredRun& run : runs) {
    for (const auto& [name, missing] : run.info.left_out)
      left_out[name].insert(missing.begin(), missing.end());
    if (run.info.narrowing != Narrowing::listed) joined.narrowing = Narrowing::unlisted;
  }
  for (const StoredRun& run : runs) {
    for (const Result& result : run.results) left_out[result.case_name].erase(result.configuration.dtype);
  }
  joined.left_out.clear();
  for (const auto& [name, missing] : left_out) {
    if (!missing.empty()) joined.left_out[name].assign(missing.begin(), missing.end());
  }
}

RunInfo joined_info(std::span<const StoredRun> runs, bool is_whole) {
  RunInfo joined = info_of(runs[0]);
  for (const StoredRun& run : runs.subspan(1)) {
    const RunInfo info = info_of(run);
    for (const ToolchainInfo& toolchain : info.toolchains) {
      if (std::ranges::count(joined.toolchains, toolchain.name, &ToolchainInfo::name) == 0) {
        joined.toolchains.push_back(toolchain);
      }
    }
    if (info.isa != joined.isa) joined.isa.clear();  // Each result names its own.
    if (info.selection != joined.selection) {
      joined.selection.clear();
      joined.selected = 0;
    }
    if (info.sources != joined.sources) joined.sources.clear();
    joined.files.insert(info.files.begin(), info.files.end());
    joined.started = std::min(joined.started, info.started);
    if (info.samples != RunInfo().samples) joined.samples = info.samples;
    joined.static_shapes = joined.static_shapes || info.static_shapes;
    joined.jobs += info.jobs;
    joined.cpu_seconds += info.cpu_seconds;
    joined.wall_seconds = std::max(joined.wall_seconds, info.wall_seconds);
  }
  join_narrowing(runs, joined);
  joined.assay = ASSAY_VERSION;
  joined.planned = 0;
  for (const StoredRun& run : runs) joined.planned += std::max(run.info.planned, run.results.size());
  if (!is_whole) joined.planned = std::max(joined.planned, joined.selected * joined.toolchains.size());
  joined.shard.clear();
  joined.state = is_whole ? RunState::complete : RunState::partial;
  return joined;
}

std::optional<Coverage> joined_coverage(std::span<const StoredRun> runs) {
  std::optional<Coverage> joined;
  for (const StoredRun& run : runs) {
    if (!looks_like_part_of_run(run.folder / Coverage::file_name)) continue;
    const Coverage coverage = Coverage::load(run.folder);
    if (!joined) joined = coverage;
    joined->merge(coverage);
  }
  return joined;
}

}  // namespace

std::vector<std::string> check_parts(std::span<const StoredRun> runs) {
  refuse_foreign(runs);
  refuse_doubled(runs);
  std::vector<std::string> gaps = missing_shards(runs);
  for (const StoredRun& run : runs) {
    if (why_incomplete(run).empty()) continue;
    gaps.push_back(fmt::format(
        "{} in {} is incomplete: {}", run.info.shard.empty() ? "the run" : "shard " + run.info.shard,
        display_path(run.folder),
        run.results.empty() ? "it is empty"
                            : fmt::format("it has {} of {} results", run.results.size(),
                                          run.info.planned > 0 ? std::to_string(run.info.planned) : "its")));
  }
  return gaps;
}

void merge_runs(std::span<const StoredRun> runs, bool is_whole, const std::vector<std::string>& command,
                const fs::path& out) {
  const std::optional<Coverage> coverage = joined_coverage(runs);
  Output output(out, coverage ? std::vector<fs::path>{Coverage::file_name} : std::vector<fs::path>());
  RunInfo info = joined_info(runs, is_whole);
  info.command = command;
  const RunState state = std::exchange(info.state, RunState::running);
  std::vector<fs::path> folders;
  std::ranges::transform(runs, std::back_inserter(folders), &StoredRun::folder);
  output.begin(info, folders);
  for (const StoredRun& run : runs) {
    std::vector<Result> results = run.results;
    output.copy_artifacts(run.folder, results);
    for (const Result& result : results) output.append(result);
  }
  if (coverage) output.write_coverage(*coverage);
  info.state = state;
  output.write_info(info);
}

}  // namespace assay
