#pragma once

#include "harness/model/stored_run.hpp"

namespace assay {

/// The results of a case, or of test_CASE_dynamic_shapes_DEVICE. It is an Error if there are none.
std::vector<Result> results_named(const std::string& name, const StoredRun& run);

}  // namespace assay
