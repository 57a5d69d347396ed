#include "harness/changes/changes.hpp"

#include <gmock/gmock.h>

#include "harness/changes/circumstances.hpp"
#include "harness/changes/recording.hpp"
#include "harness/changes/reuse.hpp"
#include "harness/store/output.hpp"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;

/// A run of the tests "a" and "b", which enter the functions at lines 10 and 20 of one library.
class LastRun : public testing::Test {
 protected:
  LastRun() {
    for (const char* name : {"cases.py", "library.py", "data.txt", "include/vec.h"})
      write_file(at(name), "old");
    for (const char* name : {"a", "b"})
      plan_.tests.push_back({.case_name = name, .dtype = "float32", .file = at("cases.py")});
    records_["a"].used = {
        {.functions = {{at("library.py"), {10}}}, .files = {at("data.txt")}, .complete = true}};
    records_["b"].used = {
        {.functions = {{at("library.py"), {20}}}, .probed = {{at("flag"), false}}, .complete = true}};
  }

  std::string at(const std::string& name) const { return folder_.path() / name; }

  void run(const std::function<void()>& meanwhile = [] {}) {
    Output output(at("out"));
    output.begin({});
    Builder builder({.cache = at("cache")});
    Recording recording(Dependencies(now_), at("cache"), std::chrono::system_clock::now());
    recording.begin(output.files());
    recording.add_server({.functions = {{at("library.py"), {0, 30}}}});
    meanwhile();
    for (const assay::Test& test : plan_.tests) {
      recording.add_test(test, plan_.toolchains[0], plan_.toolchains[0], {"-I" + at("include")},
                         records_[test.case_name], builder);
      output.append(blank_result(plan_, {}, test, plan_.toolchains[0]));
    }
    recording.end(output.files());
  }

  /// Every function moves down by a line.
  void edit_function(int line) {
    write_file(at("library.py"), read_file(at("library.py")) + " edited");
    edits_.clear();
    for (const int each : {0, 10, 11, 20, 21, 30, 31})
      edits_.push_back({"f" + std::to_string(each), each, each == 0 ? 0 : each + 1, each == line});
  }

  Changes changes(std::optional<Dependencies> last) const {
    return {std::move(last), now_, at("cache"), [&](const auto&) { return edits_; }};
  }

  std::string why(const char* name, bool trust_unseen = false) const {
    return changes(Dependencies::load(at("out")))
        .why_rerun({at("cases.py"), name, "float32", "gcc"}, trust_unseen);
  }

  TemporaryFolder folder_;
  Plan plan_{.toolchains = {{.name = "gcc"}}, .rerun_command = [](const auto&, const auto&) { return ""; }};
  Circumstances now_{{"the seed", "1"}};
  std::map<std::string, TestRecord> records_;
  std::vector<FunctionEdit> edits_;
};

TEST_F(LastRun, AnEditCountsForThoseWhoEnteredTheFunctionOrWhoseServerDid) {
  run();
  EXPECT_EQ(why("a") + why("b"), "");
  write_file(at("library.py"), "old");
  EXPECT_EQ(why("a") + why("b"), "");
  edit_function(10);
  EXPECT_THAT(why("a"), HasSubstr("f10 has changed in"));
  EXPECT_EQ(why("b"), "");
  for (const int line : {0, 30}) {
    edit_function(line);
    EXPECT_NE(why("b"), "");
  }
  EXPECT_THAT(why("c"), HasSubstr("no result"));
}

TEST_F(LastRun, WithoutTheOldTextAnEditCountsForTheWholeFile) {
  run();
  fs::remove_all(at("cache"));
  edit_function(10);
  EXPECT_THAT(why("b"), HasSubstr("library.py has changed"));
}

TEST_F(LastRun, FilesHeadersAndCircumstancesCount) {
  run();
  write_file(at("data.txt"), "newer");
  EXPECT_THAT(why("a"), HasSubstr("data.txt has changed"));
  EXPECT_EQ(why("b"), "");
  write_file(at("flag"), "");
  EXPECT_THAT(why("b"), HasSubstr("flag is new"));
  write_file(at("include/more/new.h"), "");
  EXPECT_THAT(why("b"), HasSubstr("a header in"));
  now_["the seed"] = "2";
  EXPECT_EQ(why("b"), "the seed has changed");
}

TEST_F(LastRun, AFileThatWasWrittenDuringTheRunIsInDoubt) {
  run([&] {
    wait_for_input({}, deadline_after(Duration(0.03)));  // File times tick coarsely.
    write_file(at("data.txt"), "newer");
  });
  EXPECT_THAT(why("a"), HasSubstr("was written during the last run"));
}

TEST_F(LastRun, WhatWasNotSeenIsInDoubt) {
  records_["a"].used[0].unseen = "it forks";
  records_["b"].used[0].complete = false;
  run();
  EXPECT_EQ(why("a"), "it forks");
  EXPECT_EQ(why("a", true), "");
  EXPECT_EQ(why("b"), "it did not run to its end");

  records_["b"].stage = Stage::run;
  records_["b"].findings = {{.kind = Kind::crash, .signal = "SIGSEGV"}};
  run();
  EXPECT_EQ(why("b"), "");
  edit_function(11);
  EXPECT_NE(why("a", true), "");
  EXPECT_NE(why("b"), "");
}

TEST_F(LastRun, AReusedResultFollowsItsFunctionsAsTheyMove) {
  run();
  edit_function(10);
  Changes first = changes(Dependencies::load(at("out")));
  Dependencies next(now_);
  Reruns reruns;
  const auto kept = reuse_from(at("out"), plan_, {}, first, next, reruns);
  ASSERT_THAT(kept.value().results, ElementsAre(testing::Field(&Result::reused, true)));

  const std::string text = next.take_text();
  const TestKey b = test_key_of(plan_.tests[1], "gcc");
  edit_function(20);
  EXPECT_EQ(changes(Dependencies::parse(text)).why_rerun(b), "");
  edit_function(21);
  EXPECT_THAT(changes(Dependencies::parse(text)).why_rerun(b), HasSubstr("f21"));
}

TEST_F(LastRun, AResultThatTheTablesNowJudgeOtherwiseIsNotReused) {
  run();
  write_file(at("table.txt"), "a xfail mismatch # known\n");
  Changes none = changes(Dependencies::load(at("out")));
  Dependencies next(now_);
  Reruns reruns;
  reuse_from(at("out"), plan_, Expectations::load({at("table.txt")}), none, next, reruns);
  EXPECT_THAT(reruns, ElementsAre(Key(HasSubstr("the tables"))));
}

TEST_F(LastRun, ARecordThatIsCutOffOrDamagedNeverHidesAChange) {
  run();
  write_file(at("data.txt"), "newer");
  const std::string whole = read_file(at("out") + "/" + Dependencies::file_name);
  const TestKey a = test_key_of(plan_.tests[0], "gcc");
  for (size_t length = 0; length <= whole.size(); length += 7)
    EXPECT_NE(changes(Dependencies::parse(whole.substr(0, length))).why_rerun(a), "");
  for (const char* line : {"[\"group\",[99]]\n", "[\"test\"]\n", "{}\n", "?\n", "[\"other\",\"\",\"\",[]]\n"})
    EXPECT_FALSE(Dependencies::parse(whole + line));
}

TEST(Circumstances, NameAVariableWithoutHoldingItsValue) {
  ::setenv("ASSAY_HOST", "/proc/self/exe", 0);
  const auto with = [](const char* name, const char* value) {
    const std::string before = environment_value(name);
    ::setenv(name, value, 1);
    const Circumstances circumstances = circumstances_of({}, {});
    before.empty() ? ::unsetenv(name) : ::setenv(name, before.c_str(), 1);
    return circumstances;
  };
  EXPECT_EQ(describe_difference(with("MY_FLAG", "1"), with("MY_FLAG", "2")),
            "the variable MY_FLAG has changed");
  EXPECT_THAT(describe_difference(with("SHLVL", "1"), with("SHLVL", "2")), IsEmpty());
  EXPECT_EQ(with("MY_FLAG", "secret").at("the variable MY_FLAG").size(), 2);
}

}  // namespace
}  // namespace assay
