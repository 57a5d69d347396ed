#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "harness/base/named_enum.hpp"

// docs/proofs.md says what each property and outcome means.
namespace assay {

enum class Property { bounds, coverage, race, overflow };

/// From the best to the worst.
enum class ProofOutcome { proved, unknown, refuted };

const Words& spellings(Property);
const Words& spellings(ProofOutcome);

/// One property of one kernel, for all sizes that the graph's guards admit.
struct Proof {
  std::string kernel;
  Property property = Property::bounds;
  ProofOutcome outcome = ProofOutcome::unknown;
  std::string reason;  ///< what goes wrong, or why it is not known
  std::string file;    ///< the graph, in the test's folder
  int line = 0;        ///< what the reason speaks of, or else the kernel's first
  std::vector<std::string> assumptions;
  std::map<std::string, int64_t> sizes;  ///< of a refutation: the smallest that were found, by symbol
  std::string buffer;
  bool tried = false;        ///< the real kernel was run at those sizes
  bool confirmed = false;    ///< and showed it
  std::string confirmation;  ///< what it did, or why it was not run

  bool operator==(const Proof&) const = default;
};

/// Leaves out what is empty.
void to_json(Json& json, const Proof& proof);
void from_json(const Json& json, Proof& proof);

/// "s0=2, s1=9".
std::string sizes_of(const Proof& proof);

}  // namespace assay
