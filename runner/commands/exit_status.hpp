#pragma once

#include <functional>

namespace assay {

/// What a shell reports for a command that Ctrl-C ended.
constexpr int interrupted_status = 130;

/// Runs a command. What it throws is printed, and becomes the status 2.
int exit_status_of(const std::function<int()>& command);

}  // namespace assay
