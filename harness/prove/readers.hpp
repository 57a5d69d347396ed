#pragma once

#include "harness/check/unit.hpp"
#include "harness/prove/graph_model.hpp"

namespace assay::prove {

/// Follows the wrapper, and reads each kernel with the arguments of each call. `facts` is what was captured
/// with the graph (docs/proofs.md). The model points into `units`.
void read_graph(const std::vector<Unit>& units, std::string_view facts, GraphModel& model);

/// These add a kernel's accesses to `call`, or throw Unmodelled.
void read_cpp_kernel(const Function& kernel, GraphModel& model, Call& call);
void read_triton_kernel(const Unit& unit, const Function& kernel, GraphModel& model, Call& call);

}  // namespace assay::prove
