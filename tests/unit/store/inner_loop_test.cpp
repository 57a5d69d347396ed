#include <gmock/gmock.h>

#include "harness/store/history.hpp"
#include "harness/store/output.hpp"
#include "harness/store/resume.hpp"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Its file is named by its first letter.
Test test_named(const std::string& name) {
  return {.case_name = name, .dtype = "float32", .file = "/" + name.substr(0, 1) + ".py"};
}

Result timed_result(const std::string& name, double seconds, bool failed = false,
                    const char* toolchain = "gcc") {
  Result result{.case_name = name,
                .configuration = {.device = "cpu", .dtype = "float32", .toolchain = toolchain},
                .file = test_named(name).file,
                .seconds = {.codegen = seconds}};
  if (failed) {
    result.failures = {Kind::mismatch};
    result.attempts = {result.failures, result.failures};
  }
  Expectations().judge(result);
  return result;
}

std::vector<std::string> names_of(const auto& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) names.push_back(item.case_name);
  return names;
}

TEST(History, PutsFailuresFirstThenNewTestsThenTheLongestFileByFile) {
  const TemporaryFolder folder;
  History history;
  history.add({.results = {timed_result("a1", 1), timed_result("a2", 5), timed_result("b1", 2),
                           timed_result("b2", 9)}});
  history.add({.results = {timed_result("a3", 1, true)}});
  OwnedFolder files(folder.path(), OwnedFolder::Holds::run);
  history.save(files);
  std::vector<assay::Test> tests;
  for (const char* name : {"a1", "a2", "a3", "b1", "b2", "c1", "c2"}) tests.push_back(test_named(name));
  EXPECT_EQ(History::load(folder.path()).order(tests, "cpu"), 1);
  EXPECT_THAT(names_of(tests), ElementsAre("a3", "c1", "c2", "b2", "b1", "a2", "a1"));
  EXPECT_EQ(history.order(tests, "cuda"), 0);

  fs::resize_file(folder.path() / ".history.json", 50);
  EXPECT_THAT(History::load(folder.path()).files_with_failures("cpu"), IsEmpty());
}

TEST(History, ForgetsAFailureOnlyOnceEveryToolchainHasPassed) {
  const RunInfo stopped{.toolchains = {{"gcc"}, {"clang"}}, .state = RunState::stopped};
  History history;
  history.add({.results = {timed_result("a1", 1), timed_result("a1", 1, true, "clang")}});
  history.add({.info = stopped, .results = {timed_result("a1", 1)}});
  EXPECT_TRUE(history.has_failed(test_named("a1"), "cpu"));
  history.add({.info = stopped, .results = {timed_result("a1", 1), timed_result("a1", 1, false, "clang")}});
  EXPECT_FALSE(history.has_failed(test_named("a1"), "cpu"));
}

TEST(History, BlamesEveryTestOfAFileThatDidNotLoad) {
  History history;
  history.add({.results = {timed_result("a", 0, true)}});
  EXPECT_TRUE(history.has_failed(test_named("a1"), "cpu"));
  EXPECT_FALSE(history.has_failed(test_named("b1"), "cpu"));
  history.add({.results = {timed_result("a1", 1)}});
  EXPECT_THAT(history.files_with_failures("cpu"), IsEmpty());
}

class Resumption : public testing::Test {
 protected:
  Resumption() {
    for (const char* name : {"a1", "a2", "a3", "a4", "b1"}) plan_.tests.push_back(test_named(name));
    RunInfo info{.torch = "2.14.1", .toolchains = {{"gcc"}}};
    describe_call(plan_, info);
    Result unconfirmed = timed_result("a3", 1, true);
    unconfirmed.attempts.clear();
    Output output(folder_.path());
    output.begin(info);
    for (const Result& result :
         {timed_result("a1", 1), timed_result("a2", 1, true), unconfirmed, timed_result("b1", 1)}) {
      output.append(result);
    }
  }

  std::vector<std::string> kept(const std::string& table = "") const {
    write_file(folder_.path() / "table.txt", table);
    const auto expectations = Expectations::load({folder_.path() / "table.txt"});
    return names_of(resume_from(folder_.path(), plan_, "2.14.1", expectations)->results);
  }

  std::string refusal(const std::function<void(Plan&)>& change, const char* torch = "2.14.1") const {
    Plan plan = plan_;
    change(plan);
    try {
      resume_from(folder_.path(), plan, torch, {});
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }

  TemporaryFolder folder_;
  Plan plan_{.toolchains = {{.name = "gcc"}}, .selection = "abc", .files = {{"/a.py", "1"}, {"/b.py", "2"}}};
};

TEST_F(Resumption, KeepsOnlyWhatStillHolds) {
  EXPECT_THAT(kept(), ElementsAre("a1", "a2", "b1"));
  EXPECT_THAT(kept("a2 xfail mismatch # known\nb1 skip # slow\n"), ElementsAre("a1"));
  plan_.files["/a.py"] = "edited";
  EXPECT_THAT(kept(), ElementsAre("b1"));
}

TEST_F(Resumption, RefusesAnotherRun) {
  EXPECT_THAT(refusal([](Plan&) {}, "2.6.0"), HasSubstr("PyTorch 2.14.1, not 2.6.0"));
  EXPECT_THAT(refusal([](Plan& plan) { plan.seed = 1; }), HasSubstr("seed 0, not 1"));
  EXPECT_THAT(refusal([](Plan& plan) { plan.selection = "xyz"; }), HasSubstr("another selection"));
  EXPECT_THAT(refusal([](Plan& plan) { plan.shard = "1/2"; }), HasSubstr("no shard, not shard 1/2"));
  EXPECT_THAT(refusal([](Plan& plan) { plan.toolchains[0].name = "clang"; }), HasSubstr("gcc, not clang"));
  EXPECT_THAT(refusal([](Plan& plan) { plan.coverage = true; }), HasSubstr("coverage"));
}

}  // namespace
}  // namespace assay
