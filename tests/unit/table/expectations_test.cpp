#include <gmock/gmock.h>

#include "harness/table/diff.hpp"
#include "harness/table/draft.hpp"
#include "harness/table/lint.hpp"
#include "runner/print/failures.hpp"
#include "tests/unit/table/made_up.hpp"

namespace assay {
namespace {

using enum Kind;
using testing::ElementsAre;
using testing::HasSubstr;

bool holds(const std::string& tags, const std::string& under) {
  return tables_of({"a " + tags + " skip"}).skips(result_of("a", {}, under));
}

TEST(Condition, HoldsWhereItsTagsSay) {
  const std::vector<std::tuple<std::string, std::string, std::string>> rows{
      {"cuda,xpu", "xpu", "cpu"},
      {"CPU uint8 int8", "int8", "int8 cuda"},
      {"gcc-12", "gcc-12.4", "gcc-13.1"},
      {"gcc-12.2", "gcc-12.2.1", "gcc-12.20"},
      {"clang>=19", "clang-19.1", "gcc-19.1"},
      {"gcc<13 clang", "clang-14.0", "gcc-13.0"},
      {"torch<2.8", "torch-2.7.1", "torch-2.14.1"},
      {"torch<=2.8", "torch-2.8.1", "torch-2.9.0a0+git12"},
      {"torch>2.8", "torch-2.11.0+cu130", "torch-2.8.1"},
      {"torch>=2.6 torch<2.8", "torch-2.6.0", "torch-2.8.0"},
      {"torch>=2.6,<2.8", "torch-2.7.0", "torch-2.5.1"},
      {"torch<2.6 torch>=2.8", "torch-2.5.1", "torch-2.7.0"},
      {"!avx512", "neon", "avx512"},
      {"windows asan", "asan", "ubsan"},
      {"rocm+asan", "rocm asan", "asan"},
      {"linux", "asan", "windows"},
      {"aoti", "aoti", "cpp"}};
  for (const auto& [tags, inside, outside] : rows) {
    EXPECT_TRUE(holds(tags, inside)) << tags;
    EXPECT_FALSE(holds(tags, outside)) << tags;
  }
}

TEST(Judge, GivesEachVerdict) {
  using enum Verdict;
  const std::vector<std::tuple<std::string, std::vector<Kinds>, Verdict, bool>> rows{
      {"cuda xfail", {{}}, pass, true},
      {"cuda xfail", {{crash}}, fail, false},
      {"xfail crash", {{}}, xpass, false},
      {"xfail no-loop mismatch", {{no_loop, mismatch}}, xfail, true},
      {"xfail no-loop,mismatch", {{no_loop}}, wrong_failure, false},
      {"xfail no-loop", {{no_loop, mismatch}}, wrong_failure, false},
      {"xfail", {{timeout}}, xfail, true},
      {"xfail", {{case_error}}, wrong_failure, false},
      {"xfail", {{crash}, {timeout}}, flaky, false},
      {"xfail crash|mismatch", {{mismatch}}, xfail, true},
      {"xfail crash | mismatch", {{mismatch}, {crash}}, flaky, true},
      {"xfail crash|mismatch", {{mismatch}, {}}, flaky, false},
      {"xfail no-loop,crash|mismatch", {{crash}}, wrong_failure, false},
      {"flaky crash", {{crash}, {}}, flaky, true},
      {"flaky crash", {{}}, pass, true},
      {"flaky crash", {{timeout}, {}}, flaky, false},
      {"skip", {{}}, skip, true},
      {"skip", {{case_error}}, fail, false},
      {"pass", {{crash}}, fail, false}};
  for (const auto& [entry, attempts, verdict, expected] : rows) {
    Result result = result_of("a", {});
    for (const Kinds& kinds : attempts) result.failures.insert(kinds.begin(), kinds.end());
    if (attempts.size() > 1) result.attempts = attempts;
    tables_of({"a " + entry}).judge(result);
    EXPECT_EQ(name_of(result.verdict), name_of(verdict)) << entry;
    EXPECT_EQ(result.expected, expected) << entry;
  }
}

TEST(Judge, LetsNoImportedEntryWidenAMark) {
  Result result = result_of("a", {mismatch});
  result.marked_xfail = {static_loop};
  EXPECT_FALSE(judged(tables_of({"a xfail"}), result).expected);
  EXPECT_TRUE(judged(tables_of({"a xfail mismatch"}), result).expected);
}

TEST(Judge, ExpectsNoLackOfDynamicCodeInAStaticRun) {
  EXPECT_TRUE(judged(tables_of({"a xfail static-loop"}), result_of("a", {}, "static")).expected);
  EXPECT_FALSE(judged(tables_of({"a xfail mismatch"}), result_of("a", {}, "static")).expected);
}

TEST(Judge, PicksTheOverlayThenTheNameThenTheNarrowerLine) {
  const auto tables =
      tables_of({"pool cpu uint8 xfail #1\npool cpu xfail #2\npo?l* xfail #3\n* skip #4", "p* rocm pass #5"});
  const auto reason = [&](const char* name, const char* under) {
    return judged(tables, result_of(name, {}, under)).entry->reason;
  };
  EXPECT_EQ(reason("pool", "uint8"), "1");
  EXPECT_EQ(reason("pool", ""), "2");
  EXPECT_EQ(reason("pool", "cuda"), "3");
  EXPECT_EQ(reason("spool", ""), "4");
  EXPECT_EQ(reason("pool", "uint8 rocm"), "5");
}

TEST(Name, AnyCanBeSpelledAndMatchesItselfAlone) {
  const Words names{
      "div.floor_rounding",    "a b", "a*", "ab", "#", "\"\\\n", "T", "t", "LSTM", "lstm", "é", "=======",
      "test_ab_dynamic_shapes"};
  for (const std::string& name : names) {
    const auto tables = tables_of({line_expecting(result_of(name, {crash}))});
    for (const std::string& other : names)
      EXPECT_EQ(judged(tables, result_of(other, {crash})).expected, other == name) << name;
  }
  EXPECT_EQ(tables_of({"test_ab_dynamic_shapes skip\nAB SKIP"}).entries_for("ab").size(), 2);
}

TEST(Table, PointsAtWhatIsWrong) {
  const std::vector<std::array<std::string, 3>> rows{
      {"a cdua xfail", "t.txt:1:3: unknown tag 'cdua'\n  a cdua xfail\n    ^~~~", "cuda?"},
      {"a clnag>=19 skip", "unknown tag", "clang>=19?"},
      {"a cpu xfial", "unknown action", "xfail?"},
      {"a xfail missmatch", "unknown failure kind", "mismatch?"},
      {"a xfail case-error", "never expected", ""},
      {"a xfail crash|", "must follow '|'", ""},
      {"a xfail cpu", "before the action", ""},
      {"a xfail mismatch:valeus", "unknown aspect", "values"},
      {"a xfail mismatch: values", "must follow the colon", "strides"},
      {"a xfail crash:values", "only a mismatch", ""},
      {"a skip slow", "only a reason", "#"},
      {"a cpu # why", "no action", ""},
      {"\"a xfail", "quoted name", ""},
      {"test_a_dynamic_shapes_cpu skip", "device is a tag", "`a cpu`"},
      {"\n<<<<<<< HEAD", "t.txt:2:1: a merge-conflict marker", ""},
      {"# format: 2", "newer", "Upgrade"},
      {std::string(5000, 'a'), "limit", ""}};
  for (const auto& [text, message, hint] : rows) {
    const Table table = Table::parse(text, "t.txt");
    ASSERT_EQ(table.problems.size(), 1) << text;
    EXPECT_THAT(describe(table.problems[0]), HasSubstr(message));
    EXPECT_THAT(table.problems[0].hint, HasSubstr(hint));
  }
}

TEST(Judge, HoldsAMismatchToTheAspectsThatItsEntryNames) {
  using enum Aspect;
  const std::vector<std::tuple<std::string, std::vector<Aspect>, bool>> rows{
      {"mismatch", {values, dtype}, true},
      {"MISMATCH:Values", {values}, true},
      {"mismatch:values", {}, true},
      {"mismatch:values", {dtype}, false},
      {"mismatch:values", {values, strides}, false},
      {"mismatch:values,strides", {values, strides}, true},
      {"mismatch:values mismatch:strides", {values}, false},
      {"mismatch:values|requires-grad", {requires_grad}, true},
      {"crash|mismatch:values", {shape}, false}};
  for (const auto& [kinds, aspects, expected] : rows) {
    const Result result =
        judged(tables_of({"a xfail " + kinds}), with_aspects(result_of("a", {mismatch}), aspects));
    EXPECT_EQ(result.verdict, expected ? Verdict::xfail : Verdict::wrong_failure) << kinds;
  }
}

TEST(Lint, CallsANameStaleOnlyIfItsCasesWereListed) {
  const auto tables = tables_of({"gone skip # a\n# cases: bundled\nsplit skip # b\n"});
  const auto count = [&](CaseOrigin origin, bool all_listed) {
    return lint_tables(tables, {{"relu", {.origin = origin}}}, all_listed).size();
  };
  EXPECT_EQ(count(CaseOrigin::bundled, true), 2);
  EXPECT_EQ(count(CaseOrigin::other, true), 1);
  EXPECT_EQ(count(CaseOrigin::bundled, false), 0);
}

TEST(Lint, FindsTheMisspeltNameAmongManyAlike) {
  KnownCases cases;
  for (int at = 0; at < 1000; ++at) cases["adaptive_pool_" + std::to_string(at)];
  const auto complaints = lint_tables(tables_of({"adpative_pool_873 skip # a"}), cases);
  EXPECT_EQ(complaints.at(0).problem.hint, "Did you mean adaptive_pool_873?");
}

TEST(Lint, FindsEachFaultAndFixesOnlyTheSafeOnes) {
  const std::string kept =
      "relu cpu xfail crash # a\nrelu cpu float32 skip # narrower\nrelu cpu gcc flaky # b\n"
      "rleu skip # c\ngelu uint8 skip # d\ngelu cuda avx2 skip # e\ngelu xpu !xpu skip # f\n"
      "gelu cpu skip\ngelu xpu skip # g\n";
  const auto tables = tables_of(
      {kept + "relu cpu xfail crash\nlong_gone skip # h\nrelu cuda pass # i\n", "gelu xpu xfail # j\n"});
  const KnownCase known{.dtypes = {"float32"}};
  const auto complaints = lint_tables(tables, {{"relu", known}, {"gelu", known}});
  Words messages;
  for (const auto& complaint : complaints)
    messages.push_back(complaint.problem.message + complaint.problem.hint);
  EXPECT_THAT(messages, ElementsAre(HasSubstr("conflict with line 2"), HasSubstr("mean relu?"),
                                    HasSubstr("only in float32"), HasSubstr("no such compiler"),
                                    HasSubstr("rule each other out"), HasSubstr("no reason"),
                                    HasSubstr("overrides all"), HasSubstr("duplicate of line 1"),
                                    HasSubstr("no case"), HasSubstr("overrides no entry")));
  EXPECT_EQ(fix_tables(tables, complaints)[0].after, kept);
}

TEST(Lint, DeletesNoEntryWhoseTestItMayNotHaveBeenShown) {
  const std::string own = "my_own_case skip # a\n";
  const std::string program = "train.step xfail mismatch # b\n";
  const auto tables = tables_of({own + program});
  const auto fixed = [&](CaseOrigin origin) {
    const auto complaints = lint_tables(tables, {{"relu", {.origin = origin}}});
    EXPECT_EQ(complaints.size(), 2);
    return fix_tables(tables, complaints).at(0).after;
  };
  EXPECT_EQ(fixed(CaseOrigin::bundled), own + program);
  EXPECT_EQ(fixed(CaseOrigin::other), program);
}

TEST(RunDiff, ANewWrongResultIsARegressionWhateverFailedBefore) {
  const auto wrong = [](std::optional<Aspect> aspect) {
    Result result = result_of("a", {Kind::mismatch});
    result.findings = {{.kind = Kind::mismatch, .aspect = aspect}};
    return std::vector{result};
  };
  const auto values = wrong(Aspect::values);
  EXPECT_EQ(diff_runs(wrong(Aspect::strides), values).regressions.size(), 1);
  EXPECT_EQ(diff_runs(std::vector{result_of("a", {crash})}, values).regressions.size(), 1);
  EXPECT_EQ(diff_runs(wrong(std::nullopt), values).unchanged.size(), 1);
  EXPECT_EQ(diff_runs(values, std::vector{result_of("a", {crash})}).changed.size(), 1);
}

TEST(RunDiff, PairsAcrossAnUpgradeWhereThatIsUnambiguous) {
  const std::vector before{result_of("a", {}),        result_of("a", {crash}, "clang-14.0"),
                           result_of("b", {no_loop}), result_of("c", {no_loop}),
                           result_of("d", {}),        result_of("d", {}, "gcc-11.1")};
  const std::vector after{result_of("a", {}, "clang-23.1"), result_of("a", {mismatch}, "gcc-16.2"),
                          result_of("b", {no_kernel}), result_of("c", {no_loop, mismatch}),
                          result_of("d", {}, "gcc-16.2")};
  const RunDiff diff = diff_runs(before, after);
  const auto pair = [&](size_t from, size_t to) { return testing::FieldsAre(&before[from], &after[to]); };
  EXPECT_THAT(diff.regressions, ElementsAre(pair(0, 1), pair(3, 3)));
  EXPECT_THAT(diff.fixes, ElementsAre(pair(1, 0)));
  EXPECT_THAT(diff.changed, ElementsAre(pair(2, 2)));
  EXPECT_EQ(diff.vanished.size(), 2);
  EXPECT_EQ(diff.added.size(), 1);
}

TEST(Explain, GivesTheWorstElementAndTheEntry) {
  Result result = result_of("a", {mismatch});
  result.findings.push_back({mismatch, "values differ", "n=37", "one\ntwo", "", 0,
                             Mismatch{"output 0", {4, 5}, 3, 0, 0, {{{1, 2}, "7", "nan"}}}});
  const std::string text = explain_failures(judged(tables_of({"a xfail crash # why"}), result));
  for (const char* part : {"mismatch at n=37: values differ", "3 elements", "[1, 2]: eager 7, compiled nan",
                           "| two", "t.txt:1: a xfail crash # why", "not what its entry names"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

TEST(Draft, LeavesOutWhatIsTrueOfOneMachine) {
  Result result = result_of("a", {static_loop, crash});
  result.findings = {{static_loop, "bound 5"}, {crash, "/tmp/x1/kernel.cpp: fault at 0x7ffd12345678\nmore"}};
  EXPECT_EQ(draft_reason(result), "kernel.cpp: fault at 0x...");
}

}  // namespace
}  // namespace assay
