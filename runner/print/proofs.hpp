#pragma once

#include <span>
#include <string>

#include "harness/model/result.hpp"

namespace assay {

/// "Proofs: 610 of 640 kernels proved, 26 unknown, 4 unsafe", or nothing if there are no proofs.
std::string tally_proofs(std::span<const Result> results);

/// Some lines for each kernel: what is proved, and what is not and why.
std::string explain_proofs(const Result& result);

}  // namespace assay
