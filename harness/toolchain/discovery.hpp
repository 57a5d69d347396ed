#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/model/vocabulary.hpp"
#include "harness/toolchain/presets.hpp"

namespace assay {

/// What is installed for a request. If something is missing, `absent` says what.
Toolchain find_toolchain(const ToolchainRequest& request);

/// Those of "all", and then any other preset. Absent ones too.
std::vector<Toolchain> known_toolchains();

/// The toolchains that --toolchain names, once each; for no names, the compiler that Inductor picks.
/// A name that is unknown or absent is an Error, but "all" only warns of what it leaves out.
/// A wrapper other than Python's takes plain toolchains only.
std::vector<Toolchain> choose_toolchains(std::span<const std::string> names,
                                         Wrapper wrapper = Wrapper::python);

/// Throws an Error if a name is that of a preset, all of which are for the CPU.
void refuse_presets_on_gpu(std::span<const std::string> names, const std::string& device);

}  // namespace assay
