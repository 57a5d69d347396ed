#pragma once

#include "harness/execute/test_record.hpp"

namespace assay {

/// The name of a test's Nth graph in its folder.
std::string graph_file(size_t index);

/// Fills in what the record shows: the loops, the findings and the kinds of failure. It does not judge.
void build_result(const TestRecord& record, Result& result);

/// Folds a rerun into the first attempt. The findings are those of an attempt that failed.
Result combine_attempts(Result first, Result rerun);

}  // namespace assay
