#pragma once

#include <CLI/CLI.hpp>

#include "runner/cli/defaults.hpp"

namespace assay {

/// Gives a parsed command the defaults for the options that it takes and did not get.
/// A setting that none of `app`'s commands takes is an Error.
void apply_defaults(const Defaults& defaults, const CLI::App& app, CLI::App& command);

}  // namespace assay
