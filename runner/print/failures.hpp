#pragma once

#include <string>

#include "harness/model/result.hpp"

// Plain text, in lines that each end in a newline.
namespace assay {

/// Each kind of failure at the first size that shows it, and then `explain_verdict`. Empty for a plain pass.
std::string explain_failures(const Result& result);

/// Each failure, with at most `detail_lines` lines of its detail.
std::string explain_findings(const Result& result, size_t detail_lines);

/// The entry that decided, and why the verdict is unexpected if it is.
std::string explain_verdict(const Result& result);

}  // namespace assay
