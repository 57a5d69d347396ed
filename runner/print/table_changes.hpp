#pragma once

#include <vector>

#include "harness/table/editor.hpp"

namespace assay {

/// Shows the diff of each table that changes and, unless `dry_run`, replaces or creates its file.
/// Returns whether any does.
bool apply_changes(const std::vector<TableChange>& changes, bool dry_run);

}  // namespace assay
