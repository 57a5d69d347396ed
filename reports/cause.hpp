#pragma once

#include <optional>
#include <string>

#include "harness/model/result.hpp"

namespace assay {

/// Whose fault a failure is, in the order in which reports list them.
enum class Origin { pytorch, setup, table };

/// "Faults of PyTorch or the compiler", and so on.
std::string heading_of(Origin origin);

/// Why a test is not a plain pass.
struct Cause {
  Origin origin = Origin::pytorch;
  std::string label;  ///< the kind of failure, or the verdict of a test that has none
  std::string title;
  std::string key;  ///< equal for tests that one fix is likely to cure
};

/// The cause of a test's gravest failure. A pass and a skip have none.
std::optional<Cause> cause_of(const Result& result);

}  // namespace assay
