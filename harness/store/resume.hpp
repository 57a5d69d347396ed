#pragma once

#include <optional>

#include "harness/execute/plan.hpp"
#include "harness/table/expectations.hpp"

namespace assay {

/// What still holds of the run in `folder`, or nothing if there is none. `torch` is this run's version.
///
/// Left out are results whose file was edited since, those that the tables now judge otherwise, and
/// unexpected ones that were never confirmed. Throws an Error if that run is not the one planned.
std::optional<Resumed> resume_from(const fs::path& folder, const Plan& plan, const std::string& torch,
                                   const Expectations& expectations);

}  // namespace assay
