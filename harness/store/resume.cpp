#include "harness/store/resume.hpp"

#include <fmt/format.h>

#include <set>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"
#include "harness/model/stored_run.hpp"

namespace assay {
namespace {

void refuse_other_run(const StoredRun& earlier, const Plan& plan, const std::string& torch) {
  RunInfo now{.torch = torch};
  for (const Toolchain& toolchain : plan.toolchains) now.toolchains.push_back({toolchain.name});
  describe_call(plan, now);
  std::string difference = first_difference(earlier.info, now);
  if (difference.empty() && earlier.info.shard != now.shard) {
    const auto shown = [](const std::string& shard) { return shard.empty() ? "no shard" : "shard " + shard; };
    difference = fmt::format("{}, not {}", shown(earlier.info.shard), shown(now.shard));
  }
  if (difference.empty()) difference = toolchain_difference(earlier.info, now);
  if (earlier.info.selection.empty()) difference = "no record of its selection in run.json";
  if (difference.empty() && plan.coverage && !fs::exists(earlier.folder / Coverage::file_name)) {
    difference = "left no record of coverage, which --coverage needs";
  }
  if (difference.empty()) return;
  throw Error(fmt::format("cannot resume the run in {}: it has {}", display_path(earlier.folder), difference),
              earlier.info.command.empty() ? "Leave --resume out to start over."
                                           : "Leave --resume out to start over, or repeat its call: " +
                                                 shell_join(earlier.info.command));
}

/// Judges it again, so that it cites the tables as they are now.
bool still_holds(Result& result, const Expectations& expectations) {
  const Verdict stored = result.verdict;
  // An entry that said skip may be gone, and skipping again costs nothing.
  if (stored == Verdict::skip && result.entry) return false;
  expectations.judge(result);
  return result.verdict == stored && (result.expected || !result.attempts.empty());
}

}  // namespace

std::optional<Resumed> resume_from(const fs::path& folder, const Plan& plan, const std::string& torch,
                                   const Expectations& expectations) {
  if (!fs::exists(folder / "results.jsonl")) return std::nullopt;
  StoredRun earlier = load_run(folder);
  if (earlier.results.empty()) return std::nullopt;
  refuse_other_run(earlier, plan, torch);

  std::map<std::pair<std::string, std::string>, std::string> contents;
  for (const Test& test : plan.tests) contents[{test.case_name, test.dtype}] = plan.files.at(test.file);
  Resumed resumed{.info = earlier.info};
  if (plan.coverage) resumed.coverage = Coverage::load(folder);
  std::set<std::string> seen;
  for (Result& result : earlier.results) {
    const auto content = contents.find({result.case_name, result.configuration.dtype});
    if (content != contents.end() && content->second == earlier.info.files[result.file_to_run()] &&
        still_holds(result, expectations) && seen.insert(title_of(result)).second) {
      resumed.results.push_back(std::move(result));
    }
  }
  return resumed;
}

}  // namespace assay
