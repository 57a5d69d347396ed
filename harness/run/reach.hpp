#pragma once

#include "harness/execute/test_record.hpp"
#include "harness/table/expectations.hpp"
#include "harness/toolchain/toolchain.hpp"

namespace assay {

/// As `build_result`, but credits the toolchain only with what went through it.
void build_result_within_reach(const TestRecord& record, const Toolchain& toolchain, Result& result);

/// Judges a result by as much as its toolchain can show. Where an entry expects a failure that only a
/// run would bring out, and the toolchain runs nothing, the result is a skip rather than an xpass.
void judge_within_reach(const Expectations& expectations, const Toolchain& toolchain, Result& result);

}  // namespace assay
