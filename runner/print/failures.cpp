#include "runner/print/failures.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/table/expectation.hpp"

namespace assay {
namespace {

std::string explain_mismatch(const Mismatch& mismatch, std::string_view message) {
  // The harness's own message has the count and the worst element.
  if (!mismatch.worst.empty() &&
      contains(message, fmt::format("[{}]", fmt::join(mismatch.worst[0].index, ", ")))) {
    return fmt::format("  shape [{}], rtol {:g}, atol {:g}\n", fmt::join(mismatch.shape, ", "), mismatch.rtol,
                       mismatch.atol);
  }
  std::string text = fmt::format("  {}, of shape [{}], differs in {} (rtol {:g}, atol {:g})\n",
                                 mismatch.tensor, fmt::join(mismatch.shape, ", "),
                                 count_of(mismatch.count, "element"), mismatch.rtol, mismatch.atol);
  if (mismatch.worst.empty()) return text;
  const Difference& worst = mismatch.worst[0];
  return text + fmt::format("  worst at [{}]: eager {}, compiled {}\n", fmt::join(worst.index, ", "),
                            worst.expected, worst.actual);
}

/// The start of a compiler's output, and the end of a traceback.
std::string excerpt(std::string_view detail, size_t count) {
  constexpr size_t max_width = 400;
  const auto lines = split_lines(trim(detail));
  const size_t left_out = lines.size() - std::min(count, lines.size());
  const bool from_end = detail.starts_with("Traceback");
  std::string text;
  for (const auto line : std::span(lines).subspan(from_end ? left_out : 0, lines.size() - left_out)) {
    text += fmt::format("  | {}{}\n", line.substr(0, max_width), line.size() > max_width ? "..." : "");
  }
  const std::string gap = left_out == 0 ? "" : fmt::format("  | ... {}\n", count_of(left_out, "more line"));
  return from_end ? gap + text : text + gap;
}

std::string explain_finding(const Finding& finding, size_t detail_lines) {
  std::string text = fmt::format("{}{}: {}\n", name_of(finding.kind),
                                 finding.size.empty() ? "" : " at " + finding.size, finding.message);
  if (finding.mismatch && finding.mismatch->count > 0)
    text += explain_mismatch(*finding.mismatch, finding.message);
  if (finding.line > 0) text += fmt::format("  at {}:{}\n", finding.file, finding.line);
  if (trim(finding.detail) != finding.message) text += excerpt(finding.detail, detail_lines);
  return text;
}

std::string why_unexpected(const Result& result) {
  if (result.failures.contains(Kind::case_error)) return "a case-error is never expected; fix the case";
  switch (result.verdict) {
    case Verdict::xpass:
      return "it passed, but its entry expects a failure";
    case Verdict::wrong_failure:
      return fmt::format("it failed with {}, which is not what its entry names",
                         join_modes(Expectation::of(modes_of(result)).modes()));
    case Verdict::flaky:
      return "its attempts disagree, and no entry allows for that";
    default:
      return result.entry ? "it failed, but its entry says pass" : "it failed, and no entry expects that";
  }
}

}  // namespace

std::string explain_failures(const Result& result) {
  constexpr size_t detail_lines = 6;
  // A fault mostly shows at every size, and the first says it all.
  Result brief{.failures = result.failures, .attempts = result.attempts};
  std::vector<std::string> later_sizes;
  for (const Finding& finding : result.findings) {
    const auto first = std::ranges::find(result.findings, finding.kind, &Finding::kind);
    if (finding.size == first->size) {
      brief.findings.push_back(finding);
    } else if (std::ranges::count(later_sizes, finding.size) == 0) {
      later_sizes.push_back(finding.size);
    }
  }
  const std::string again =
      later_sizes.empty() ? "" : fmt::format("fails again at {}\n", fmt::join(later_sizes, "; "));
  return explain_findings(brief, detail_lines) + printable(again) + explain_verdict(result);
}

std::string explain_findings(const Result& result, size_t detail_lines) {
  std::string text;
  Kinds unexplained = result.failures;
  for (const Finding& finding : result.findings) {
    unexplained.erase(finding.kind);
    text += explain_finding(finding, detail_lines);
  }
  for (const Kind kind : unexplained) text += name_of(kind) + "\n";
  if (disagree(result.attempts)) {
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
