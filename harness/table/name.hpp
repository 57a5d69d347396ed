#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace assay {

/// The first word of an entry: a case's name, or a glob with `*` and `?`.
struct Name {
  std::string text;
  bool is_glob = false;
  /// Whether it also stands for its lower-case form: SOFTMAX and Softmax_Rows do. Linear and T do
  /// not, because cases with those names live beside linear and t.
  bool folds = false;

  /// A word without quotes. test_X_dynamic_shapes stands for X.
  static Name bare(std::string_view word);

  bool matches(std::string_view case_name) const;
};

/// A case's name as a table spells it: in quotes, with JSON's escapes, where it needs them.
std::string name_to_source(const std::string& case_name);

/// A name of PyTorch's suite, test_X_dynamic_shapes or test_X_dynamic_shapes_DEVICE, taken apart.
struct SuiteName {
  std::string case_name;
  std::string device;
};
std::optional<SuiteName> parse_suite_name(std::string_view name);

}  // namespace assay
