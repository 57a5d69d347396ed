#include "reports/pages.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <optional>

#include "harness/base/text.hpp"
#include "reports/assets.hpp"
#include "reports/escape.hpp"

namespace assay {
namespace {

constexpr std::string_view changes_page = "changes.html";
constexpr size_t max_stem_size = 100;
constexpr size_t max_plain_tests = 200;

std::string bundle(std::string_view suffix) {
  std::string text;
  for (const Asset& asset : assets()) {
    if (asset.name.ends_with(suffix)) text += asset.text;
  }
  return text;
}

/// What a page shows where scripts are forbidden, as they are in Jenkins' artifact viewer.
std::string plain_summary(const Summary& summary, std::optional<size_t> only_column) {
  std::string text;
  for (const std::string& gap : summary.gaps) text += gap + "\n";
  for (size_t at = 0; at < summary.columns.size(); ++at) {
    const Column& column = summary.columns[at];
    if (only_column.value_or(at) != at) continue;
    text += fmt::format("{}: {}, {} unexpected\n", column.label, count_of(column.tally.total, "test"),
                        column.tally.unexpected);
  }
  size_t shown = 0;
  for (const ReportedTest& test : summary.tests) {
    if (test.result->expected || only_column.value_or(test.column) != test.column) continue;
    if (++shown > max_plain_tests) return text + "\njunit.xml lists the rest.\n";
    text += fmt::format("\n{} {} {}\n  {}\n", name_of(test.result->verdict), title_of(*test.result),
                        join_kinds(test.result->failures), cause_of(*test.result).value().title);
  }
  return text;
}

}  // namespace

std::vector<std::string> page_names(const Summary& summary) {
  static const RE2 unsafe("[^a-z0-9._-]+");
  std::vector<std::string> names;
  for (const Column& column : summary.columns) {
    std::string stem = printable(to_lower(column.label).substr(0, max_stem_size));
    RE2::GlobalReplace(&stem, unsafe, "-");
    std::string name = fmt::format("toolchain-{}.html", stem);
    if (std::ranges::count(names, name) > 0) name = fmt::format("toolchain-{}~{}.html", stem, names.size());
    names.push_back(name);
  }
  return names;
}

void write_pages(const Summary& summary, const fs::path& folder) {
  write_file(folder / script_file, bundle(".js"));
  write_file(folder / "assay-report.css", bundle(".css"));
  const std::string shell = bundle("page.html");
  const std::string verdict = headline(summary);
  const auto write_page = [&](std::string_view name, std::string_view title, std::optional<size_t> column) {
    write_file(folder / name,
               fmt::format(fmt::runtime(shell), fmt::arg("page", name),
                           fmt::arg("title", escape_markup(title)), fmt::arg("headline", verdict),
                           fmt::arg("summary", escape_markup(plain_summary(summary, column)))));
  };
  write_page(overview_page, verdict, std::nullopt);
  if (summary.baseline) write_page(changes_page, "Changes", std::nullopt);
  const std::vector<std::string> names = page_names(summary);
  for (size_t at = 0; at < names.size(); ++at) write_page(names[at], summary.columns[at].label, at);
}

}  // namespace assay
