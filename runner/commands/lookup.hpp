#pragma once

#include "harness/collect/test.hpp"
#include "harness/model/stored_run.hpp"

namespace assay {

/// The results of a case, or of test_CASE_dynamic_shapes_DEVICE. It is an Error if there are none.
std::vector<Result> results_named(const std::string& name, const StoredRun& run);

/// The test by which a worker repeats a failure. For a call in a user's program that is its saved copy, and
/// it is an Error if there is none.
Test test_behind(const Result& result, const StoredRun& run);

}  // namespace assay
