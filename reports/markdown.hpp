#pragma once

#include <string>

#include "reports/digest.hpp"

namespace assay {

/// A summary for a pull request. However many tests fail, it fits a GitHub comment.
std::string markdown_summary(const Digest& digest);

}  // namespace assay
