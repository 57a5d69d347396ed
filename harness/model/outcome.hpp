#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

// The ways in which a test fails, and the verdicts on it. docs/results.md says what each means.
namespace assay {

/// In the order of the pipeline. A new kind goes here and into `kind_names`.
enum class Kind {
  no_kernel,
  no_loop,
  static_loop,
  recompiles,
  codegen_error,
  compile_error,
  link_error,
  crash,
  timeout,
  mismatch,
  sanitizer,
  case_error,
};
using Kinds = std::set<Kind>;

enum class Verdict { pass, skip, xfail, fail, wrong_failure, xpass, flaky };

/// Spellings, in the order of the enumerators.
const std::vector<std::string>& kind_names();
const std::vector<std::string>& verdict_names();

const std::string& name_of(Kind kind);
const std::string& name_of(Verdict verdict);
std::string join_kinds(const Kinds& kinds, std::string_view separator = ", ");

/// Letter case does not matter.
std::optional<Kind> parse_kind(std::string_view name);
std::optional<Verdict> parse_verdict(std::string_view name);

/// Whether a kind says only that the code is not dynamic, while its values may be right.
bool is_about_dynamic_code(Kind kind);

}  // namespace assay
