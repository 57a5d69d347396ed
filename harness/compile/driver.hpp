#pragma once

#include <string>
#include <vector>

#include "harness/compile/recipe.hpp"

namespace assay {

/// The program that runs a foreign toolchain's kernels, and the libraries that lie beside it.
struct Driver {
  /// Its folder is where each process may make a scratch folder, which "{scratch}" stands for.
  Command command;
  fs::path stand_in;                   ///< the library that stands in for PyTorch's, if one does
  std::vector<std::string> libraries;  ///< flags that link a kernel with it
};

/// The one in the cache, built from harness/kernel_runner if it is missing or stale. `fingerprint` is that of
/// the recipe's headers. Throws an Error if the toolchain cannot build it. Safe between runs.
Driver build_driver(const Recipe& recipe, const std::string& fingerprint, const fs::path& cache,
                    const fs::path& scratch);

}  // namespace assay
