#pragma once

#include <string>
#include <vector>

#include "harness/base/files.hpp"

namespace assay {

/// A way to turn a kernel's source into something that runs.
struct Toolchain {
  std::string preset;  ///< what --toolchain calls it: "gcc"
  std::string name;    ///< what results call it: "gcc-12.2"
  std::string absent;  ///< what it needs, if it is not installed; then the rest is empty

  fs::path compiler;
  std::string family;        ///< "gcc" or "clang"
  std::string version;       ///< "12.2"
  std::string version_line;  ///< the first line of its --version
  std::string isa;           ///< empty for the one that Inductor picks
  std::vector<std::string> platforms{"linux"};

  /// Toolchains with equal targets share the code that Inductor emits.
  std::string target() const { return isa; }
};

}  // namespace assay
