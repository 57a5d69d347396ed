#include "runner/explain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/base/text.hpp"

namespace assay {
namespace {

std::string explain_mismatch(const Mismatch& mismatch) {
  std::string text = fmt::format("  {}, of shape [{}], differs in {} (rtol {:g}, atol {:g})\n",
                                 mismatch.tensor, fmt::join(mismatch.shape, ", "),
                                 count_of(mismatch.count, "element"), mismatch.rtol, mismatch.atol);
  if (mismatch.worst.empty()) return text;
  const Difference& worst = mismatch.worst[0];
  return text + fmt::format("  worst at [{}]: eager {}, compiled {}\n", fmt::join(worst.index, ", "),
                            worst.expected, worst.actual);
}

std::string head_of(std::string_view detail, size_t count) {
  constexpr size_t max_width = 400;
  const auto lines = split_lines(trim(detail));
  std::string text;
  for (size_t at = 0; at < std::min(count, lines.size()); ++at) {
    text +=
        fmt::format("  | {}{}\n", lines[at].substr(0, max_width), lines[at].size() > max_width ? "..." : "");
  }
  if (lines.size() > count)
    text += fmt::format("  | ... and {}\n", count_of(lines.size() - count, "more line"));
  return text;
}

std::string why_unexpected(const Result& result) {
  if (result.failures.contains(Kind::case_error)) return "a case-error is never expected; mend the case";
  switch (result.verdict) {
    case Verdict::xpass:
      return "it passed, but its entry expects a failure";
    case Verdict::wrong_failure:
      return fmt::format("it failed with {}, which is not what its entry names", join_kinds(result.failures));
    case Verdict::flaky:
      return "its attempts disagree, and no entry allows for that";
    default:
      return result.entry ? "it failed, but its entry says pass" : "it failed, and no entry expects that";
  }
}

}  // namespace

std::string explain_failures(const Result& result) {
  constexpr size_t detail_lines = 8;
  return explain_findings(result, detail_lines) + explain_verdict(result);
}

std::string explain_findings(const Result& result, size_t detail_lines) {
  std::string text;
  Kinds unexplained = result.failures;
  for (const Finding& finding : result.findings) {
    unexplained.erase(finding.kind);
    text += fmt::format("{}{}: {}\n", name_of(finding.kind),
                        finding.size.empty() ? "" : " at " + finding.size, finding.message);
    if (finding.mismatch && finding.mismatch->count > 0) text += explain_mismatch(*finding.mismatch);
    if (finding.line > 0) text += fmt::format("  at {}:{}\n", finding.file, finding.line);
    if (trim(finding.detail) != finding.message) text += head_of(finding.detail, detail_lines);
  }
  for (const Kind kind : unexplained) text += name_of(kind) + "\n";
  if (result.attempts.size() > 1) {
    std::vector<std::string> outcomes;
    outcomes.reserve(result.attempts.size());
    for (const Kinds& attempt : result.attempts) {
      outcomes.push_back(attempt.empty() ? "pass" : join_kinds(attempt));
    }
    text += fmt::format("attempts: {}\n", fmt::join(outcomes, "; "));
  }
  return printable(text);
}

std::string explain_verdict(const Result& result) {
  std::string text;
  if (!result.skip_reason.empty()) text += fmt::format("not run: {}\n", result.skip_reason);
  if (result.entry)
    text += fmt::format("entry {}:{}: {}\n", result.entry->file, result.entry->line, result.entry->text);
  if (!result.expected) text += fmt::format("unexpected: {}\n", why_unexpected(result));
  return printable(text);
}

}  // namespace assay
