#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "harness/collect/test.hpp"

namespace assay {

/// A -k expression: words joined by `and`, `or`, `not` and parentheses, as in pytest.
///
/// A word matches a test whose `test_NAME`, class or file name contains it, in any letter case, and a test
/// of the dtype or device that it names. `test_X_dynamic_shapes[_DEVICE]` matches case X and no other.
class Keywords {
 public:
  /// Throws an Error, with a caret, for an expression that does not parse. An empty one matches all.
  explicit Keywords(std::string_view expression);

  bool matches(const Test& test, const std::string& device) const { return predicate_(test, device); }

  /// The device that the expression's full test names agree on, or "".
  const std::string& device() const { return device_; }

  using Predicate = std::function<bool(const Test&, const std::string& device)>;

 private:
  Predicate predicate_;
  std::string device_;
};

/// An expression that matches just that case on that device, whatever characters its name has.
std::string keyword_for(std::string_view case_name, std::string_view device);

}  // namespace assay
