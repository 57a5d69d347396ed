#pragma once

#include "harness/reduce/reduction.hpp"

namespace assay {

/// Writes STEM.cpp, the failing program's kernels with their recorded buffers, and STEM.sh, which builds and
/// runs it as the toolchain does. Returns whether that shows the fault; if not, neither file is left.
bool write_replay(const FailingProgram& failing, const fs::path& stem, std::span<const std::string> remarks,
                  FuzzSession& session);

}  // namespace assay
