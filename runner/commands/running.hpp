#pragma once

#include <functional>
#include <optional>

#include "harness/execute/gpu.hpp"
#include "harness/run/run.hpp"
#include "runner/commands/options.hpp"

namespace assay {

/// The plan that the options ask for, as yet without tests and toolchains. It refers to `options`.
Plan draft_plan(const Options& options, const std::string& device);

/// Gives the plan its toolchains, or on a GPU its device.
void choose_device(const Options& options, ForkServer& server, Plan& plan);

/// A fork server that may serve several runs.
struct KeptServer {
  std::optional<ForkServer> server;
  WallTime started;
};

/// Selects and runs tests as `assay run` does, and returns the run as it was stored.
/// `keep`, if given, narrows the selection further. MissingDevice leaves the output folder untouched.
/// It starts a fork server, unless `kept` has one, and ends it, unless `kept` is given.
StoredRun run_selection(const Options& given, Watcher& watcher,
                        const std::function<bool(const Test&)>& keep = {}, KeptServer* kept = nullptr);

}  // namespace assay
