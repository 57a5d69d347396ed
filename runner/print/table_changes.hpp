#pragma once

#include <vector>

#include "harness/table/editor.hpp"

namespace assay {

/// Waits until no other command is changing these tables, and keeps the others waiting while the result
/// lives. Read the tables only then.
std::vector<Descriptor> lock_tables(const std::vector<fs::path>& files);

/// Shows the diff of each table that changes and, unless `dry_run`, replaces or creates its file.
/// Returns whether any does. If one of those is read-only, it throws an Error and writes none.
bool apply_changes(const std::vector<TableChange>& changes, bool dry_run);

}  // namespace assay
