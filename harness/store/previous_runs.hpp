#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "harness/store/owned_folder.hpp"

// The runs that later ones replaced. Each lies whole in OUT/previous/N, and a later one has a higher N.
namespace assay {

struct KeepLimits {
  size_t runs = 10;
  uintmax_t bytes = 1024 * mebibyte;
};

/// Their folders, the latest first.
std::vector<fs::path> previous_runs(const fs::path& out);

/// Throws an Error if something of the user's is in the way of `keep_run`.
void check_room_for_previous_runs(const OwnedFolder& out);

/// Moves these files of the last run to a new folder, and returns that. results.jsonl must be among them.
fs::path keep_run(OwnedFolder& out, std::vector<fs::path> names);

/// Deletes the oldest runs that are past the limits, but for files that the user added or edited. The latest
/// run always stays, and so do those `in_use`. The run with the most results stays while the bytes allow,
/// so that reruns of single tests do not push out the whole run that they came from.
void trim_previous_runs(const fs::path& out, std::span<const fs::path> in_use, const KeepLimits& limits = {});

}  // namespace assay
