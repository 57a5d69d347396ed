#include "harness/table/draft.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/table/table.hpp"

namespace assay {
namespace {

std::string_view gloss(Kind kind) {
  switch (kind) {
    case Kind::no_kernel:
      return "falls back to ATen, so no kernel is emitted";
    case Kind::no_loop:
      return "the kernels have no loop";
    case Kind::static_loop:
      return "no loop bound depends on a symbolic size";
    case Kind::recompiles:
      return "compiles again for a later size";
    case Kind::codegen_error:
      return "Dynamo or Inductor raises";
    case Kind::compile_error:
      return "the compiler refuses the kernel";
    case Kind::link_error:
      return "a symbol is unresolved";
    case Kind::crash:
      return "the compiled code crashes";
    case Kind::timeout:
      return "runs out of time";
    case Kind::mismatch:
      return "the result differs from eager's";
    case Kind::sanitizer:
      return "a sanitizer reports an error";
    case Kind::unsafe:
      return "a kernel is unsafe at some sizes";
    case Kind::case_error:
      break;
  }
  return "the case itself is wrong";
}

/// Short, and free of what is true of one machine alone.
std::string tidy(std::string_view message) {
  constexpr size_t max_size = 100;
  static const RE2 folders(R"((^|[\s'"(=])(?:/[\w.+@-]+)+/)");
  static const RE2 address("0x[0-9a-f]{8,}");
  static const RE2 blanks(R"(\s+)");
  std::string text = printable(first_line(trim(message)));
  RE2::GlobalReplace(&text, folders, R"(\1)");
  RE2::GlobalReplace(&text, address, "0x...");
  RE2::GlobalReplace(&text, blanks, " ");
  if (text.size() <= max_size) return std::string(trim(text));
  const size_t blank = text.rfind(' ', max_size);
  return printable(text.substr(0, blank != std::string::npos && blank > max_size / 2 ? blank : max_size)) +
         "...";
}

}  // namespace

std::string draft_reason(const Result& result) {
  const auto attempts = attempts_of(result);
  const Kinds kinds = Expectation::of(modes_of(result)).kinds();
  if (kinds.empty()) return "passes here";
  // The last kind in the pipeline is the gravest.
  const Kind kind = *kinds.rbegin();
  const auto finding = std::ranges::find(result.findings, kind, &Finding::kind);
  std::string reason = finding == result.findings.end() ? "" : tidy(finding->message);
  if (reason.empty()) reason = gloss(kind);
  return disagree(attempts) ? "at times: " + reason : reason;
}

std::string line_expecting(const Result& result) {
  const Expectation expectation = Expectation::of(modes_of(result));
  if (!result.skip_reason.empty() || expectation.kinds().contains(Kind::case_error)) return "";
  std::string line = name_to_source(result.case_name);
  for (const std::string& word : {result.configuration.device, result.configuration.dtype}) {
    if (parse_tag(word)) line += " " + word;
  }
  return fmt::format("{}  {}  # {}", line, expectation.text(), draft_reason(result));
}

}  // namespace assay
