#pragma once

#include <string>

#include "reports/summary.hpp"

namespace assay {

/// A summary for a pull request. However many tests fail, it fits a GitHub comment.
std::string markdown_summary(const Summary& summary);

}  // namespace assay
