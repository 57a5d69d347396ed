#pragma once

#include <span>

#include "harness/execute/plan.hpp"
#include "harness/model/run_info.hpp"

namespace assay {

std::vector<const Toolchain*> all_toolchains(const Plan& plan);

/// An attempt, as yet without a test, for each set of toolchains that can share a run of the code generator.
std::vector<Attempt> group_by_target(const Plan& plan, std::span<const Toolchain* const> toolchains);

/// All that a result says before its test has run.
Result blank_result(const Plan& plan, const RunInfo& info, const Test& test, const Toolchain& toolchain);

}  // namespace assay
