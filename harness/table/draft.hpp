#pragma once

#include <string>

#include "harness/model/result.hpp"

namespace assay {

/// One line on why a result is as it is, from its findings: a start for an entry's reason.
std::string draft_reason(const Result& result);

/// The table line that would expect this result on its device and dtype. Empty for a test that was
/// not run, and for a case-error, which no line can expect.
std::string line_expecting(const Result& result);

}  // namespace assay
