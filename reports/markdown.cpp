#include "reports/markdown.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/model/explained.hpp"
#include "harness/table/diff.hpp"
#include "reports/escape.hpp"

namespace assay {
namespace {

constexpr size_t max_items = 15;
constexpr size_t max_names = 3;
/// A summary has at most six lists, and a comment on GitHub holds 65,536 characters.
constexpr size_t max_list_size = 9000;

/// The first of `count` items, and how many more there are.
std::string list(std::string_view heading, size_t count, const auto& item) {
  if (count == 0) return "";
  std::string text = fmt::format("\n### {}\n\n", heading);
  size_t shown = 0;
  for (; shown < std::min(count, max_items); ++shown) {
    const std::string line = fmt::format("- {}\n", item(shown));
    if (text.size() + line.size() > max_list_size) break;
    text += line;
  }
  return shown == count ? text : text + fmt::format("- {} more, in the HTML report\n", count - shown);
}

std::string verdict_table(const Summary& summary) {
  if (summary.tests.empty()) return "";
  std::string text = "\n| toolchain | PyTorch | unexpected | pass | xfail | skip | tests |\n";
  text += "|---|---|--:|--:|--:|--:|--:|\n";
  for (const Column& column : summary.columns) {
    const Tally& tally = column.tally;
    text += fmt::format("| {} | {} | {} | {}{} | {} | {} | {} |\n", markdown_code(column.info.name),
                        column.torch.empty() ? "" : markdown_code(column.torch),
                        tally.unexpected == 0 ? "0" : fmt::format("**{}**", tally.unexpected),
                        tally.of(Verdict::pass),
                        tally.never_ran == 0 ? "" : fmt::format(" ({} not run)", tally.never_ran),
                        tally.of(Verdict::xfail), tally.of(Verdict::skip), tally.total);
  }
  return text;
}

std::string describe_group(const Summary& summary, const Group& group) {
  std::vector<std::string> names;
  const size_t count = group.unexpected.size();
  names.reserve(max_names);
  for (size_t at = 0; at < std::min(count, max_names); ++at) {
    names.push_back(markdown_code(title_of(*summary.tests[group.unexpected[at]].result)));
  }
  const Cause& cause = group.cause;
  const ReportedTest& first = summary.tests[group.unexpected.at(0)];
  const std::string command = explain_command_for(*first.result, first.run->folder);
  return fmt::format("**{}** {}  \n  {}: {}{}{}", cause.label, markdown_code(cause.title),
                     count_of(count, "test"), fmt::join(names, ", "), count > max_names ? ", …" : "",
                     command.empty() ? "" : "  \n  " + markdown_code(command));
}

std::string causes(const Summary& summary) {
  std::string text;
  for (const Origin origin : {Origin::pytorch, Origin::setup, Origin::table}) {
    std::vector<const Group*> groups = unexpected_groups(summary);
    std::erase_if(groups, [&](const Group* group) { return group->cause.origin != origin; });
    text += list(heading_of(origin), groups.size(),
                 [&](size_t at) { return describe_group(summary, *groups[at]); });
  }
  return text;
}

std::string changes(const Summary& summary) {
  if (summary.baseline == nullptr) return "";
  const auto list_of = [&](std::string_view heading, Change change) {
    const auto tests = tests_with(summary, change);
    return list(heading, tests.size(), [&](size_t at) {
      return fmt::format("{}: {} → {}", markdown_code(title_of(*tests[at]->result)),
                         outcome_of(*tests[at]->before), outcome_of(*tests[at]->result));
    });
  };
  return fmt::format("\nSince the baseline: {}.\n", change_summary(summary)) +
         list_of("Regressions", Change::regression) + list_of("Fixed", Change::fix);
}

}  // namespace

std::string markdown_summary(const Summary& summary) {
  std::vector<std::string> notices = summary.gaps;
  notices.insert(notices.end(), summary.notes.begin(), summary.notes.end());
  const bool is_whole = summary.gaps.empty() && summary.tally.of(Verdict::skip) < summary.tally.total;
  const char* mark = summary.tally.unexpected > 0 ? "❌" : is_whole ? "✅" : "⚠️";
  return fmt::format("## {} assay: {}\n", mark, headline(summary)) + verdict_table(summary) +
         list("About the run", notices.size(), [&](size_t at) { return markdown_code(notices[at]); }) +
         changes(summary) + causes(summary);
}

}  // namespace assay
