#pragma once

#include <optional>
#include <string>

#include "harness/compile/recipe.hpp"

namespace assay {

/// A recipe's includes, precompiled in the cache.
struct PrecompiledHeader {
  fs::path header;          ///< for -include
  std::string fingerprint;  ///< of the recipe and the contents of every header; empty if they do not compile
  std::string output;       ///< the compiler's, if they do not
  double cpu_seconds = 0;   ///< if it had to be made
};

/// The one in the cache, made anew if it is damaged or any header has changed. Safe between runs.
PrecompiledHeader precompile(const Recipe& recipe, const fs::path& cache);

/// The headers that went into it.
std::vector<std::string> headers_read_for(const PrecompiledHeader& header);

/// The files that a compiler's -MD output lists.
std::vector<std::string> parse_depends(std::string_view makefile);

}  // namespace assay
