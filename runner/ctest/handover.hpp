#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/base/files.hpp"
#include "harness/model/result.hpp"

namespace assay {

/// Carries results from the fixture that runs all selected cases at once to the tests that report them.
/// A result is handed over once, and only to a process of the same ctest, so none is ever stale.
class Handover {
 public:
  explicit Handover(const fs::path& folder);

  /// Drops what earlier ctest runs left.
  void clear() const;
  void leave(const std::string& test, const std::vector<Result>& results) const;
  std::optional<std::vector<Result>> take(const std::string& test) const;

 private:
  fs::path folder_;
};

}  // namespace assay
