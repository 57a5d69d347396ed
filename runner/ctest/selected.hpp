#pragma once

#include <optional>
#include <set>
#include <string>

#include "harness/base/files.hpp"

namespace assay {

/// The names of the tests that the ctest which started this process has selected, if it can tell.
std::optional<std::set<std::string>> selected_by_ctest(const fs::path& build_folder);

/// Its --timeout, in seconds, if it has one.
std::optional<double> timeout_given_to_ctest();

}  // namespace assay
