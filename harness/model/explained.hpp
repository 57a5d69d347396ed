#pragma once

#include <string>

#include "harness/base/files.hpp"
#include "harness/model/result.hpp"

// Where `assay explain` meets a stored run.
namespace assay {

/// The command that explains a result of the run in `out`, or "" if it has no failure of that sort.
std::string explain_command_for(const Result& result, const fs::path& out);

/// The name of its explanation in the test's folder. The bug report has the same stem, and ends in ".md".
std::string explanation_name(const Result& result);

}  // namespace assay
