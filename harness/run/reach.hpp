#pragma once

#include "harness/run/evidence.hpp"
#include "harness/table/expectations.hpp"
#include "harness/toolchain/toolchain.hpp"

namespace assay {

/// As `conclude`, but credits the toolchain only with what went through it.
void conclude_within_reach(const Evidence& evidence, const Toolchain& toolchain, Result& result);

/// Judges a result by as much as its toolchain can show. Where an entry expects a failure that only a
/// run would bring out, and the toolchain runs nothing, the result is a skip rather than an xpass.
void judge_within_reach(const Expectations& expectations, const Toolchain& toolchain, Result& result);

}  // namespace assay
