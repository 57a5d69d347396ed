#include <algorithm>

#include "harness/prove/prove.hpp"
#include "tests/fuzz/require.hpp"

using namespace assay;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  constexpr std::string_view facts =
      "symbol(s33, 2, None, 19)\nsymbol(s50, 2, None, 22)\nsymbol(s6, 2, None, "
      "5)\nvector_bytes(32)\nblock(XBLOCK, 4096)\n";
  const std::string_view code(data, size);
  const auto lines = 1 + std::ranges::count(code, '\n') + std::ranges::count(code, '\r');
  for (const auto& [proof, experiment] : prove_graph(code, facts)) {
    require(proof.line >= 1 && proof.line <= lines, "a proof lies within the text");
    require((proof.outcome == ProofOutcome::proved) == proof.reason.empty(),
            "what is not proved has a reason");
  }
  return 0;
}
