#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/base/files.hpp"
#include "harness/model/result.hpp"
#include "harness/model/run_info.hpp"

namespace assay {

/// A run as it lies on disk.
struct StoredRun {
  fs::path folder;
  RunInfo info;  ///< the defaults, where there is no run.json
  std::vector<Result> results;
  std::vector<std::string> warnings;  ///< for the caller to show
};

/// Reads a run from its folder or its results file. Results that name no PyTorch or ISA get
/// those of run.json. A last line that was cut off is a warning; other faults are an Error.
StoredRun load_run(const fs::path& path);

/// How a run falls short of the results that it should have, such as "was interrupted, and has 3 of 8
/// results"; or "" if it is complete and not empty.
std::string why_incomplete(const StoredRun& run);

/// Whether a run has results, and all of them are skips.
bool is_all_skipped(const StoredRun& run);

/// The part of `load_run` that parses; `file` names the text in messages.
void parse_results(std::string_view text, const std::string& file, StoredRun& run);

}  // namespace assay
