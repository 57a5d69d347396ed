#pragma once

#include <string>

#include "harness/model/result.hpp"

// What a finding's message tells of its cause.
namespace assay {

/// Two wrong results, hangs or segmentation faults read alike whatever is behind them.
bool says_little(const Finding& finding);

/// Without a compiler's "FILE:LINE: error: ".
std::string without_location(std::string message);

/// Without what differs between two tests that have one fault. "float16" and "log2" keep their digits.
std::string without_particulars(std::string message);

}  // namespace assay
