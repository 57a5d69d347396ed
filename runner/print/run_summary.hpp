#pragma once

#include "harness/model/stored_run.hpp"

namespace assay {

/// Prints what was unexpected, each with the command that reruns it, and then the counts.
void print_summary(const StoredRun& run, const fs::path& report);

/// One line on the coverage that the run in `folder` recorded.
void print_coverage(const fs::path& folder);

}  // namespace assay
