#pragma once

#include <span>
#include <vector>

#include "harness/table/required_outcome.hpp"

namespace assay {

/// An entry as it is to be.
struct Revised {
  Entry entry;
  const Entry* source = nullptr;   ///< the entry that it is, or comes from; null if it is new
  const Result* result = nullptr;  ///< what called for its expectation, if that is new
  bool changed = false;
};

/// A case's entries, changed as little as meets the required outcomes, in the order of layers and lines.
/// Globs speak for other cases too, so they are overridden and never changed.
///
/// A new expectation of a wrong result or a crash names its dtypes. With `sharpen`, so does an old one that
/// a result bears out, and it gains the aspects that were seen.
std::vector<Revised> revise(const std::string& case_name, std::span<const Entry* const> entries,
                            std::span<const RequiredOutcome> outcomes, bool sharpen);

}  // namespace assay
