#pragma once

#include <set>
#include <span>

#include "harness/model/stored_run.hpp"
#include "harness/table/editor.hpp"
#include "harness/table/required_outcome.hpp"

// The `# seen:` lines, by which a table remembers the configurations that it is kept for.
namespace assay {

Scope scope_of(const Expectations& expectations, std::span<const StoredRun> runs);

/// Adds a line for each configuration that the base lacks, if it has such lines or is new.
/// `points` are those of the results, and `listed` those at which an entry decides or will.
/// Unless `entries_change`, another ISA or compiler version alone is not worth a change to the file.
void record_seen_configurations(const Table& base, const std::set<Point>& points,
                                const std::set<Point>& listed, bool entries_change, TableEditor& editor);

}  // namespace assay
