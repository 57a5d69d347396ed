// The bridge between CTest and the cases; discover.cmake starts it.
//
//   assay-ctest register SUITE                   writes SUITE/tests.cmake, a test for each case and device
//   assay-ctest prefetch SUITE                   the fixture: runs all selected cases on the fast path
//   assay-ctest test SUITE FILE CASE DEVICE      reports one case through GoogleTest
//
// SUITE is a folder in the build, whose suite.json says what to run.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "harness/model/vocabulary.hpp"
#include "reports/report.hpp"
#include "runner/commands/exit_status.hpp"
#include "runner/commands/running.hpp"
#include "runner/commands/selection.hpp"
#include "runner/ctest/handover.hpp"
#include "runner/ctest/selected.hpp"
#include "runner/print/failures.hpp"
#include "runner/print/progress.hpp"

namespace assay {
namespace {

constexpr int skip_status = 77;
// ctest's --timeout applies to each test that has no TIMEOUT of its own. The fixture is as long as all cases
// together, so it gets this one, and passes that limit on to each case.
constexpr double no_timeout = 1e7;
const Words registered_devices{"cpu", "cuda"};

struct Suite {
  explicit Suite(const fs::path& suite_folder) : folder(fs::absolute(suite_folder)) {
    const Json settings = Json::parse(read_file(folder / "suite.json"));
    options = {.command_line = {"ctest"},
               .arguments = split(settings["cases"].get<std::string>(), ';'),
               .toolchains = split(environment_value("ASSAY_TOOLCHAIN"), ','),
               .expectations = split(settings["expectations"].get<std::string>(), ';'),
               .out = settings["out"].get<std::string>()};
    options.timeout = std::min(timeout_given_to_ctest().value_or(options.timeout), no_timeout);
    build_folder = settings["build"].get<std::string>();
  }

  fs::path folder;
  fs::path build_folder;
  Options options;
};

/// An argument that CMake takes as it is.
std::string bracketed(std::string_view text) {
  std::string fence = "=";
  while (contains(text, "]" + fence)) fence += '=';
  return fmt::format("[{0}[{1}]{0}]", fence, text);
}

int register_tests(const Suite& suite) {
  const std::string bridge = bracketed(fs::canonical("/proc/self/exe").string());
  const std::string folder = bracketed(suite.folder.string());
  const std::string fixture = bracketed(suite.folder.filename().string() + ".run");
  std::string script = fmt::format(
      "add_test({0} {1} prefetch {2})\nset_tests_properties({0} PROPERTIES FIXTURES_SETUP {0} TIMEOUT "
      "{3:.0f})\n",
      fixture, bridge, folder, no_timeout);
  const std::vector<Test> tests = known_tests(suite.options);
  for (const auto& device : registered_devices) {
    std::set<std::string> seen;
    for (const Test& test : tests) {
      if (!seen.insert(test.case_name).second) continue;
      script += fmt::format(
          "add_test({0} {1} test {2} {3} {4} {5})\n"
          "set_tests_properties({0} PROPERTIES FIXTURES_REQUIRED {6} SKIP_RETURN_CODE {7} LABELS {8})\n",
          bracketed(test_name(test.case_name, device)), bridge, folder, bracketed(test.file.string()),
          bracketed(test.case_name), device, fixture, skip_status,
          bracketed(fmt::format("cases;{};{}", device, test.family())));
    }
  }
  replace_file(suite.folder / "tests.cmake", script);
  return 0;
}

Result skipped(const std::string& case_name, const std::string& device, const std::string& reason) {
  return {.case_name = case_name,
          .configuration = {.device = device, .dtype = "any", .toolchain = "none"},
          .verdict = Verdict::skip,
          .skip_reason = reason};
}

/// The results by case. Where the device is missing, each is a skip.
std::map<std::string, std::vector<Result>> run_cases(Options options, const std::string& device,
                                                     const std::set<std::string>& cases) {
  options.device = device;
  if (device != "cpu") options.toolchains.clear();
  std::map<std::string, std::vector<Result>> results;
  try {
    Progress progress;
    const StoredRun run =
        run_selection(options, progress, [&](const Test& test) { return cases.contains(test.case_name); });
    if (run.info.state != RunState::complete) throw Error("the run was interrupted");
    write_report({&run, 1}, nullptr, run.folder / "report");
    for (const Result& result : run.results) results[result.case_name].push_back(result);
  } catch (const MissingDevice& missing) {
    for (const auto& name : cases) results[name] = {skipped(name, device, missing.what())};
  }
  return results;
}

int prefetch(const Suite& suite) {
  const Descriptor turn = lock_file(suite.folder / "lock", true);
  const Handover handover(suite.folder);
  handover.clear();
  const auto selected = selected_by_ctest(suite.build_folder);
  const std::vector<Test> tests = known_tests(suite.options);
  for (const auto& device : registered_devices) {
    Options options = suite.options;
    if (device != "cpu") options.out /= device;
    options.arguments.clear();
    std::set<std::string> cases;
    for (const Test& test : tests) {
      if (selected && !selected->contains(test_name(test.case_name, device))) continue;
      cases.insert(test.case_name);
      options.arguments.push_back(test.file);
    }
    if (cases.empty()) continue;
    for (const auto& [name, results] : run_cases(options, device, cases))
      handover.leave(test_name(name, device), results);
  }
  return 0;
}

class ReportedResult : public testing::Test {
 public:
  explicit ReportedResult(Result result) : result_(std::move(result)) {}

  void TestBody() override {
    if (result_.verdict == Verdict::skip) GTEST_SKIP() << printable(result_.skip_reason);
    const std::string outcome = printable(
        fmt::format("{} {}\n{}", name_of(result_.verdict), title_of(result_), explain_failures(result_)));
    if (result_.expected) return print_line(outcome);
    ADD_FAILURE_AT(result_.file.c_str(), result_.line) << outcome << "\nrerun: " << printable(result_.rerun);
  }

 private:
  Result result_;
};

int report_test(const Suite& suite, const std::string& file, const std::string& name,
                const std::string& device) {
  auto results = Handover(suite.folder).take(test_name(name, device));
  if (!results) {
    Options options = suite.options;
    options.arguments = {file};
    options.out = suite.folder / "alone" / file_name_for(test_name(name, device));
    results = run_cases(options, device, {name})[name];
  }
  if (results->empty()) throw Error(fmt::format("{} no longer defines the case {}", file, name));
  for (const Result& result : *results) {
    const std::string variant =
        fmt::format("{}/{}", result.configuration.dtype, result.configuration.toolchain);
    testing::RegisterTest(test_name(name, device).c_str(), variant.c_str(), nullptr, nullptr, file.c_str(),
                          result.line, [result]() -> testing::Test* { return new ReportedResult(result); });
  }
  // GoogleTest would drop results in silence, for variables that were meant for other programs.
  for (const char* variable : {"GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX"}) ::unsetenv(variable);
  GTEST_FLAG_SET(filter, "*");
  testing::InitGoogleTest();
  if (RUN_ALL_TESTS() != 0) return 1;
  return testing::UnitTest::GetInstance()->successful_test_count() == 0 ? skip_status : 0;
}

int dispatch(const std::vector<std::string>& words) {
  if (words.size() == 2 && words[0] == "register") return register_tests(Suite(words[1]));
  if (words.size() == 2 && words[0] == "prefetch") return prefetch(Suite(words[1]));
  if (words.size() == 5 && words[0] == "test")
    return report_test(Suite(words[1]), words[2], words[3], words[4]);
  throw Error("assay-ctest is started by ctest", "Run `./assay ctest`.");
}

}  // namespace
}  // namespace assay

int main(int argc, char** argv) {
  return assay::exit_status_of([&] { return assay::dispatch({argv + 1, argv + argc}); });
}
