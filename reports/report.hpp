#pragma once

#include <span>

#include "harness/base/files.hpp"
#include "harness/model/stored_run.hpp"

namespace assay {

/// Writes the report of `runs` into `folder`, which is OUT/report: index.html, a page for each
/// toolchain, junit.xml and summary.md. With a `baseline`, it also shows what changed since that run.
///
/// An older report in `folder` is replaced once the new one is whole; other files there stay, and one that
/// is in the way is an Error.
/// Returns the path of index.html.
fs::path write_report(std::span<const StoredRun> runs, const StoredRun* baseline, const fs::path& folder);

}  // namespace assay
