#pragma once

#include <functional>

#include "harness/run/gpu.hpp"
#include "harness/run/run.hpp"
#include "runner/options.hpp"

namespace assay {

/// Selects and runs tests as `assay run` does, and returns the run as it was stored.
/// `keep`, if given, narrows the selection further. MissingDevice leaves the output folder untouched.
StoredRun run_selection(const Options& options, Watcher& watcher,
                        const std::function<bool(const Test&)>& keep = {});

}  // namespace assay
