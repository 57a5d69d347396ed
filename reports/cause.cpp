#include "reports/cause.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/model/message.hpp"

namespace assay {
namespace {

constexpr size_t max_title_size = 400;

/// What the entry did not foresee comes first, and then what is worse than static code.
Kind gravest_kind(const Result& result) {
  const std::string_view entry = result.entry ? result.entry->text : std::string_view();
  const std::string_view foreseen = entry.substr(0, entry.find('#'));
  return std::ranges::min(result.failures, {}, [&](Kind kind) {
    return std::tuple(contains(foreseen, name_of(kind)), is_about_dynamic_code(kind), kind != Kind::sanitizer,
                      kind);
  });
}

bool blames_setup(Kind kind, const std::string& message) {
  static const RE2 broken_machine(
      "No such file or directory|file not found|cannot find -l|unable to find library|command not found|"
      "unrecognized command.line option|unknown argument|unsupported option|Permission denied|"
      "No space left on device|Disk quota exceeded|Cannot allocate memory|Killed signal|"
      "cannot open shared object file|InvalidCxxCompiler|ModuleNotFoundError|TritonMissing");
  return kind == Kind::case_error || RE2::PartialMatch(message, broken_machine);
}

}  // namespace

std::string heading_of(Origin origin) {
  switch (origin) {
    case Origin::pytorch:
      return "Faults of PyTorch or the compiler";
    case Origin::setup:
      return "Faults of the set-up or the case";
    case Origin::table:
      return "Stale entries of the table";
  }
  return "";
}

std::optional<Cause> cause_of(const Result& result) {
  if (result.verdict == Verdict::xpass) {
    return Cause{Origin::table, "xpass", "Passed, though the table expects a failure", "xpass"};
  }
  if (result.failures.empty()) {
    if (result.expected) return std::nullopt;
    return Cause{Origin::setup, name_of(result.verdict), "The results do not say what failed", "unknown"};
  }
  const Kind kind = gravest_kind(result);
  const auto finding = std::ranges::find(result.findings, kind, &Finding::kind);
  const std::string message =
      finding == result.findings.end()
          ? ""
          : without_location(printable(first_line(finding->message).substr(0, max_title_size)));
  const Origin origin = blames_setup(kind, message) ? Origin::setup : Origin::pytorch;
  Cause cause{origin, name_of(kind)};
  if (message.empty() || says_little(*finding)) {
    cause.title = printable(result.case_name) + (message.empty() ? "" : ": " + message);
    cause.key = fmt::format("{} in {}", name_of(kind), result.case_name);
  } else {
    cause.title = message;
    cause.key = fmt::format("{}: {}", name_of(kind), without_particulars(message));
  }
  cause.key += origin == Origin::setup ? " (set-up)" : "";
  return cause;
}

}  // namespace assay
