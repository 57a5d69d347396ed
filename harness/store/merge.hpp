#pragma once

#include <span>

#include "harness/model/stored_run.hpp"
#include "harness/store/output.hpp"

namespace assay {

/// Throws an Error unless the runs are parts of one: of one PyTorch, seed, selection and text of the
/// cases, and with no shard or test twice. Returns what is missing from the whole, a sentence each.
std::vector<std::string> check_parts(std::span<const StoredRun> runs);

/// Writes the runs as one, with their emitted code and coverage. Its state is "partial" unless `is_whole`.
void merge_runs(std::span<const StoredRun> runs, bool is_whole, const std::vector<std::string>& command,
                const fs::path& out);

}  // namespace assay
