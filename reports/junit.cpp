#include "reports/junit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/model/explained.hpp"
#include "harness/model/vocabulary.hpp"
#include "reports/escape.hpp"

namespace assay {
namespace {

constexpr size_t max_detail_size = 16384;

struct Suite {
  std::string name;
  std::string body;
  size_t tests = 0;
  size_t failures = 0;
  size_t errors = 0;
  size_t skipped = 0;
  double seconds = 0;
};

std::string explanation(const Result& result, const fs::path& out) {
  std::string text;
  for (const Finding& finding : result.findings) {
    text += fmt::format("{}{}: {}\n", name_of(finding.kind),
                        finding.size.empty() ? "" : " at " + finding.size, finding.message);
    if (finding.detail.empty()) continue;
    text += finding.detail.substr(0, max_detail_size);
    text += finding.detail.size() > max_detail_size ? "\n[cut here; the HTML report has the rest]\n" : "\n";
  }
  if (const auto& entry = result.entry)
    text += fmt::format("{}:{}: {}\n", entry->file, entry->line, entry->text);
  if (!result.rerun.empty()) text += fmt::format("Rerun: {}\n", result.rerun);
  if (const std::string command = explain_command_for(result, out); !command.empty())
    text += fmt::format("Explain: {}\n", command);
  return text;
}

std::string element(std::string_view tag, std::string_view type, std::string_view message,
                    std::string_view text) {
  return fmt::format("      <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n", tag, type, escape_markup(message),
                     escape_markup(text));
}

/// What stands inside a test's element. As in pytest, an expected failure is a skip.
std::string outcome(const Result& result, const fs::path& out, Suite& suite) {
  const std::string& verdict = name_of(result.verdict);
  if (!result.expected) {
    const Cause cause = cause_of(result).value();
    const bool is_error = cause.origin == Origin::setup;
    ++(is_error ? suite.errors : suite.failures);
    return element(is_error ? "error" : "failure", verdict, fmt::format("{}: {}", cause.label, cause.title),
                   explanation(result, out));
  }
  if (result.verdict == Verdict::pass) {
    if (shortfall(result).empty()) return "";
    return fmt::format("      <system-out>{}: the kernels did not run</system-out>\n",
                       escape_markup(shortfall(result)));
  }
  ++suite.skipped;
  if (result.verdict == Verdict::skip) return element("skipped", verdict, result.skip_reason, "");
  const std::string reason = result.entry && !result.entry->reason.empty() ? ": " + result.entry->reason : "";
  return element("skipped", verdict, fmt::format("{} {}{}", verdict, join_kinds(result.failures), reason),
                 "");
}

void add_case(Suite& suite, std::string_view group, std::string_view name, double seconds,
              std::string_view inside) {
  ++suite.tests;
  suite.seconds += seconds;
  suite.body += fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")", escape_markup(group),
                            escape_markup(name), seconds);
  suite.body += inside.empty() ? "/>\n" : fmt::format(">\n{}    </testcase>\n", inside);
}

void add_test(const Result& result, const fs::path& out, Suite& suite) {
  const Configuration& under = result.configuration;
  add_case(suite, result.family.empty() ? suite.name : fmt::format("{}.{}", suite.name, result.family),
           fmt::format("{}[{}{}]", test_name(result.case_name, under.device), under.dtype,
                       under.wrapper == Wrapper::python ? "" : "-" + name_of(under.wrapper)),
           std::max(0.0, result.seconds.total()), outcome(result, out, suite));
}

std::string properties(const Column& column) {
  std::string text;
  const auto add = [&](std::string_view name, std::string_view value) {
    if (!value.empty())
      text += fmt::format("      <property name=\"{}\" value=\"{}\"/>\n", name, escape_markup(value));
  };
  add("torch", column.torch);
  add("compiler", column.info.version);
  add("isa", column.info.isa);
  return text.empty() ? "" : fmt::format("    <properties>\n{}    </properties>\n", text);
}

}  // namespace

std::string junit_xml(const Summary& summary) {
  std::vector<Suite> suites;
  suites.reserve(summary.columns.size() + 1);
  for (const Column& column : summary.columns) suites.push_back({column.label, properties(column)});
  for (const ReportedTest& test : summary.tests)
    add_test(*test.result, test.run->folder, suites[test.column]);
  if (!summary.gaps.empty()) {
    add_case(suites.emplace_back(Suite{.name = "assay", .errors = 1}), "assay", "the run is complete", 0,
             element("error", "incomplete", fmt::format("{}", fmt::join(summary.gaps, " ")), ""));
  }

  Suite all;
  for (const Suite& suite : suites) {
    all.tests += suite.tests;
    all.failures += suite.failures;
    all.errors += suite.errors;
    all.seconds += suite.seconds;
    all.body += fmt::format(
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" "
        "time=\"{:.3f}\">\n"
        "{}  </testsuite>\n",
        escape_markup(suite.name), suite.tests, suite.failures, suite.errors, suite.skipped, suite.seconds,
        suite.body);
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuites name=\"assay\" tests=\"{}\" failures=\"{}\" errors=\"{}\" "
      "time=\"{:.3f}\">\n{}</testsuites>\n",
      all.tests, all.failures, all.errors, all.seconds, all.body);
}

}  // namespace assay
