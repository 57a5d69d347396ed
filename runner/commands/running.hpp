#pragma once

#include <functional>

#include "harness/execute/gpu.hpp"
#include "harness/run/run.hpp"
#include "runner/commands/options.hpp"

namespace assay {

/// The plan that the options ask for, as yet without tests and toolchains. It refers to `options`.
Plan draft_plan(const Options& options, const std::string& device);

/// Gives the plan its toolchains, or on a GPU its device.
void choose_device(const Options& options, ForkServer& server, Plan& plan);

/// Selects and runs tests as `assay run` does, and returns the run as it was stored.
/// `keep`, if given, narrows the selection further. MissingDevice leaves the output folder untouched.
StoredRun run_selection(const Options& given, Watcher& watcher,
                        const std::function<bool(const Test&)>& keep = {});

}  // namespace assay
