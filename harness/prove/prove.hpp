#pragma once

#include <functional>
#include <string_view>

#include "harness/model/proof.hpp"

namespace assay {

/// A proof, and for a refutation that running the kernel could confirm, how to run it (docs/proofs.md).
struct ProofReport {
  Proof proof;
  Json experiment;
};

/// Judges each kernel of a graph as Inductor emitted it, given the facts that were captured with it.
/// Any bytes are accepted. `report` hears each proof as `unknown` first, and again once it is judged, so that
/// a caller has them all even if the solver ends the process.
void prove_graph(std::string_view code, std::string_view facts,
                 const std::function<void(const ProofReport&)>& report);

/// The last word on each.
std::vector<ProofReport> prove_graph(std::string_view code, std::string_view facts);

}  // namespace assay
