#include "harness/table/lint.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "harness/model/vocabulary.hpp"
#include "runner/commands/commands.hpp"
#include "runner/commands/selection.hpp"
#include "runner/commands/suites.hpp"
#include "runner/print/table_changes.hpp"

namespace assay {
namespace {

Expectations read_with_problems(const std::vector<fs::path>& files) {
  std::vector<Table> tables;
  tables.reserve(files.size());
  for (const fs::path& file : files) tables.push_back(Table::read(file));
  return Expectations(std::move(tables));
}

/// The tests of the paths or the bundled ones, and beside them those of --suite.
std::vector<Test> tests_to_check(Options options) {
  if (options.arguments.empty()) options.arguments.push_back(project_folder() / "cases");
  return known_tests(options);
}

/// Collection lets such a file stand as one test, under its own name and on its first line.
bool is_file_that_skips_itself(const Test& test) {
  return !test.skip_reason.empty() && test.case_name == test.family() && test.line <= 1;
}

/// What a test method is called depends on the other files of a run.
Words names_of(const Test& test) {
  if (test.qualified.empty()) return {test.case_name};
  const std::string alone = test.qualified.substr(test.qualified.find('.') + 1);
  return {alone, test.qualified, test.family() + '.' + test.qualified};
}

/// Listing a suite takes a slow import, so without --suite its entries are not checked for stale names.
void trust_other_suites(const Options& options, const Expectations& expectations, KnownCases& cases) {
  for (const Table& table : expectations.tables()) {
    for (const Entry& entry : table.entries) {
      const std::string suite = suite_of(entry.name.text);
      if (suite.empty() || std::ranges::count(options.suites, suite) > 0) continue;
      cases[entry.name.text].dtypes.insert(dtypes.begin(), dtypes.end());
    }
  }
}

}  // namespace

int lint_command(const Options& options) {
  const auto files = table_files(options);
  read_with_problems(files);  // A missing table is refused before the cases are imported.
  KnownCases cases;
  bool all_listed = true;
  std::map<fs::path, CaseOrigin> origins;
  for (const Test& test : tests_to_check(options)) {
    if (test.load_failure) {
      // Its entries would all look stale.
      throw Error(test.load_failure->message,
                  fmt::format("Fix {}, so that its cases can be listed.", display_path(test.file)));
    }
    if (is_file_that_skips_itself(test)) {
      print_warning(
          fmt::format("{} skips itself ({}), so its cases are unknown, and no entry counts as stale",
                      display_path(test.file), test.skip_reason));
      all_listed = false;
      continue;
    }
    if (!origins.contains(test.file)) origins[test.file] = origin_of(test.file);
    for (const std::string& name : names_of(test)) {
      KnownCase& known = cases.try_emplace(name, KnownCase{.origin = origins[test.file]}).first->second;
      if (known.origin != origins[test.file]) known.origin = CaseOrigin::all;
      known.dtypes.insert(test.dtype);
      known.marked |= !test.marked_xfail.empty();
    }
  }

  const std::vector<Descriptor> locks =
      options.fix && !options.dry_run ? lock_tables(files) : std::vector<Descriptor>();
  Expectations expectations = read_with_problems(files);
  const bool parses =
      std::ranges::all_of(expectations.tables(), [](const Table& table) { return table.problems.empty(); });
  trust_other_suites(options, expectations, cases);
  std::vector<Complaint> complaints = lint_tables(expectations, cases, all_listed);
  // A broken line may be half of a merge conflict, so nothing around it is safe to change.
  if (options.fix && parses && apply_changes(fix_tables(expectations, complaints), options.dry_run) &&
      !options.dry_run) {
    expectations = read_with_problems(files);
    complaints = lint_tables(expectations, cases, all_listed);
  }
  for (const Complaint& complaint : complaints) {
    print_line(describe(complaint.problem));
    print_line(indent(complaint.problem.hint, "  "), Style::cyan);
  }
  if (complaints.empty()) {
    print_line(fmt::format("No problems in {}.", count_of(files.size(), "table")));
    return 0;
  }
  const auto removable = parses ? std::ranges::count_if(complaints, &Complaint::removable) : 0;
  print_line(fmt::format("{}.{}", count_of(complaints.size(), "problem"),
                         removable > 0 ? fmt::format(" `assay lint --fix` fixes {}.", removable) : ""));
  return parses ? 1 : 2;
}

}  // namespace assay
