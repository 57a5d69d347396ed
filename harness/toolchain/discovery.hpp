#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/toolchain/toolchain.hpp"

namespace assay {

/// Every toolchain that is known here, absent ones too.
std::vector<Toolchain> known_toolchains();

/// The toolchains that --toolchain names, once each; for no names, the compiler that Inductor picks.
/// A name that is unknown or absent is an Error, but "all" only warns of what it leaves out.
std::vector<Toolchain> choose_toolchains(std::span<const std::string> names);

}  // namespace assay
