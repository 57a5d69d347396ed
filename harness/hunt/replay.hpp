#pragma once

#include "harness/hunt/reduction.hpp"

namespace assay {

/// Writes STEM.cpp, the specimen's kernels with their recorded buffers, and STEM.sh, which builds and runs it
/// as the toolchain does. Returns whether that shows the fault; if not, neither file is left.
bool write_replay(const Specimen& specimen, const fs::path& stem, std::span<const std::string> remarks,
                  Workshop& workshop);

}  // namespace assay
