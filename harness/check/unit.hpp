#pragma once

#include <string_view>
#include <vector>

#include "harness/check/syntax.hpp"

namespace assay {

struct Function {
  std::string_view name;
  int line = 0;
  Tokens parameters;
  Tokens body;
  bool is_kernel = false;  ///< as against a helper or a part of the wrapper
};

/// A section, parsed. The functions point into the tokens.
struct Unit {
  Section section;
  std::vector<Token> tokens;
  std::vector<Function> functions;  ///< in Python, only those that Triton compiles

  std::string_view name_of(const Function& kernel) const {
    return section.name.empty() ? kernel.name : section.name;
  }
};

/// The sections of one graph, less the script that tunes its kernels. They point into `graph`.
std::vector<Unit> parse_units(std::string_view graph);

}  // namespace assay
