#pragma once

#include <cstdio>
#include <cstdlib>

namespace assay {

/// libFuzzer takes the abort for a finding, and saves the input.
inline void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "broken rule: %s\n", rule);
  std::abort();
}

}  // namespace assay
