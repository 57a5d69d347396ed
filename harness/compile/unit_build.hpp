#pragma once

#include "harness/compile/driver.hpp"
#include "harness/compile/kernel.hpp"

namespace assay {

/// Takes `folder`/kernels.cpp as far as the recipe's toolchain goes, and audits its symbols. On success
/// the library, or the object of a toolchain that only compiles, lies in that folder. `driver` may be null.
Built build_unit(const Recipe& recipe, const fs::path& header, const Driver* driver, const fs::path& folder,
                 Duration limit);

/// Checks the syntax of the recipe's includes. A success is kept in `cache` until a header changes.
Built probe_headers(const Recipe& recipe, const fs::path& cache, Duration limit);

}  // namespace assay
