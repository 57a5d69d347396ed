#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/files.hpp"
#include "harness/model/result.hpp"

namespace assay {

/// Layered tables, ready to judge: the base first, then overlays that override it.
class Expectations {
 public:
  /// Throws an Error with file, line and caret for a table that is missing or does not parse.
  static Expectations load(const std::vector<fs::path>& files);

  /// Whether an entry says not to run the test.
  bool skips(const std::string& case_name, const Configuration& configuration) const;

  /// Sets `verdict`, `expected` and `entry` from the failures, attempts and skip reason.
  /// Under a skip entry it sets `skip_reason` too.
  void judge(Result& result) const;
};

}  // namespace assay
