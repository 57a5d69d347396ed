#pragma once

#include "harness/changes/dependencies.hpp"
#include "harness/execute/plan.hpp"

namespace assay {

/// Those of a run that has its toolchains. `options` are the ones that change what a test does.
Circumstances circumstances_of(const Plan& plan, const Words& options);

/// Such as "the variable CXX has changed", or "".
std::string describe_difference(const Circumstances& then, const Circumstances& now);

}  // namespace assay
