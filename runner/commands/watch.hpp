#pragma once

#include <functional>

#include "runner/commands/options.hpp"
#include "runner/commands/running.hpp"

namespace assay {

/// `run --watch`: calls `run` now and after each change to what the tests depend on, until Ctrl-C. `run` gets
/// a fork server that has loaded no file which has changed since. Only an Error of its first call is thrown.
void watch(const Options& options, const std::function<void(KeptServer&)>& run);

}  // namespace assay
