#include "harness/model/outcome.hpp"

#include <algorithm>

#include "harness/base/text.hpp"

namespace assay {
namespace {

template <typename Enum>
std::optional<Enum> parse(const std::vector<std::string>& names, std::string_view name) {
  const auto found = std::ranges::find(names, to_lower(name));
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

const std::vector<std::string>& kind_names() {
  static const std::vector<std::string> names{"no-kernel",     "no-loop",       "static-loop", "recompiles",
                                              "codegen-error", "compile-error", "link-error",  "crash",
                                              "timeout",       "mismatch",      "sanitizer",   "case-error"};
  return names;
}

const std::vector<std::string>& verdict_names() {
  static const std::vector<std::string> names{"pass",          "skip",  "xfail", "fail",
                                              "wrong-failure", "xpass", "flaky"};
  return names;
}

const std::string& name_of(Kind kind) { return kind_names().at(static_cast<size_t>(kind)); }
const std::string& name_of(Verdict verdict) { return verdict_names().at(static_cast<size_t>(verdict)); }

std::string join_kinds(const Kinds& kinds, std::string_view separator) {
  std::string joined;
  for (const Kind kind : kinds) joined.append(joined.empty() ? "" : separator).append(name_of(kind));
  return joined;
}

std::optional<Kind> parse_kind(std::string_view name) { return parse<Kind>(kind_names(), name); }
std::optional<Verdict> parse_verdict(std::string_view name) { return parse<Verdict>(verdict_names(), name); }

bool is_about_dynamic_code(Kind kind) { return kind <= Kind::recompiles; }

}  // namespace assay
