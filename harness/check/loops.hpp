#pragma once

#include <vector>

#include "harness/check/calls.hpp"
#include "harness/check/unit.hpp"
#include "harness/model/result.hpp"

// Finds and classes the loops of a kernel. A loop's `line` is still an index
// into the graph's lines here, and its `file` and `kernel` are left to the caller.
namespace assay {

/// Also records in `helpers` what the function passes to them.
std::vector<Loop> find_cpp_loops(const Function& function, const Arguments& arguments, Calls& helpers);

/// The kernel's extents and loops.
std::vector<Loop> find_triton_loops(const Function& kernel, const Arguments& arguments);

}  // namespace assay
