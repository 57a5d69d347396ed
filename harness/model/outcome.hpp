#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "harness/base/named_enum.hpp"

// The ways in which a test fails, and the verdicts on it. docs/results.md says what each means.
namespace assay {

/// In the order of the pipeline. A new kind goes here and into its `spellings`.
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
  unsafe,
  case_error,
};
using Kinds = std::set<Kind>;

enum class Verdict { pass, skip, xfail, fail, wrong_failure, xpass, flaky };

/// What differs in a `mismatch`. `error` means that one side raised, and `assertion` is the test's own.
enum class Aspect {
  values,
  dtype,
  shape,
  structure,
  strides,
  aliasing,
  requires_grad,
  state,
  distribution,
  error,
  assertion,
};

const Words& spellings(Kind);
const Words& spellings(Verdict);
const Words& spellings(Aspect);

std::string join_kinds(const Kinds& kinds, std::string_view separator = ", ");

/// Whether a kind says only that the code is not dynamic, while its values may be right.
bool is_about_dynamic_code(Kind kind);

}  // namespace assay
