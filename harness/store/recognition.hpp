#pragma once

#include <vector>

#include "harness/store/owned_folder.hpp"

// Tells assay's files by their names and contents, in a folder that has no list of them. assay 0.1 kept
// none, and a copy may lack it: the artifacts of CI services leave hidden files out.
namespace assay {

/// Where a run keeps its emitted code, and the mark that keeps `assay run` from collecting cases there.
inline const fs::path emitted_folder = "emitted";
inline const fs::path emitted_mark = emitted_folder / ".assay";

/// The files that assay made, relative to `root`.
std::vector<fs::path> recognize_files(const fs::path& root, OwnedFolder::Holds holds);

/// Whether `looks_like_part_of_run` knows how a file of that name begins.
bool has_known_start(const fs::path& name);

/// Whether a file at the top of a run's folder begins as assay's file of that name does.
bool looks_like_part_of_run(const fs::path& file);

}  // namespace assay
