#include "harness/model/outcome.hpp"

namespace assay {

const Words& spellings(Kind) {
  static const Words names{"no-kernel",     "no-loop",    "static-loop", "recompiles", "codegen-error",
                           "compile-error", "link-error", "crash",       "timeout",    "mismatch",
                           "sanitizer",     "unsafe",     "case-error"};
  return names;
}

const Words& spellings(Verdict) {
  static const Words names{"pass", "skip", "xfail", "fail", "wrong-failure", "xpass", "flaky"};
  return names;
}

const Words& spellings(Aspect) {
  static const Words names{"values",        "dtype", "shape",        "structure", "strides",  "aliasing",
                           "requires-grad", "state", "distribution", "error",     "assertion"};
  return names;
}

std::string join_kinds(const Kinds& kinds, std::string_view separator) {
  std::string joined;
  for (const Kind kind : kinds) joined.append(joined.empty() ? "" : separator).append(name_of(kind));
  return joined;
}

bool is_about_dynamic_code(Kind kind) { return kind <= Kind::recompiles; }

}  // namespace assay
