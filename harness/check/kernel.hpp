#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/check/calls.hpp"
#include "harness/check/tokens.hpp"
#include "harness/model/result.hpp"

// Finds the functions of a section, and the loops of its kernels. A loop's `line` is still an index
// into the graph's lines here, and its `file` and `kernel` are left to the caller.
namespace assay {

struct Function {
  std::string_view name;
  int line = 0;
  Tokens parameters;
  Tokens body;
  bool is_kernel = false;  ///< as against a helper or a part of the wrapper
};

std::vector<Function> find_cpp_functions(Tokens tokens);

/// Also records in `helpers` what the function passes to them.
std::vector<Loop> find_cpp_loops(const Function& function, const Arguments& arguments, Calls& helpers);

/// The functions that Triton compiles.
std::vector<Function> find_triton_functions(Tokens tokens);

/// The kernel's extents and loops.
std::vector<Loop> find_triton_loops(const Function& kernel, const Arguments& arguments);

}  // namespace assay
