#include <fmt/format.h>
#include <gmock/gmock.h>

#include "harness/base/places.hpp"
#include "tests/unit/table/made_up.hpp"

namespace assay {
namespace {

using enum Kind;
using testing::ElementsAre;
using testing::IsEmpty;

/// The entries without their reasons and spacing.
Words gist(const std::string& text) {
  Words lines;
  for (const Entry& entry : Table::parse(text, "").entries) {
    lines.push_back(
        fmt::format("{} {} {}", entry.name.text, entry.condition.text(), entry.expectation.text()));
  }
  return lines;
}

Result passed(const std::string& under = "") { return result_of("a", {}, under); }
Result raising(const std::string& under = "") { return result_of("a", {codegen_error}, under); }

TEST(Update, WritesTheSimplestCondition) {
  const std::vector<std::pair<std::vector<Result>, std::string>> rows{
      {{raising()}, "cpu"},
      {{raising(), raising("clang-19.1"), raising("cuda")}, "cpu cuda"},
      {{passed(), raising("clang-19.1")}, "cpu clang"},
      {{passed(), raising("gcc-16.2")}, "cpu gcc>=16"},
      {{passed("gcc-12.3"), raising()}, "cpu gcc<12.3"},
      {{passed(), raising("clang-19.1 asan")}, "cpu asan"},
      {{raising("windows")}, "cpu windows"},
      {{passed(), raising("avx2")}, "cpu avx2"},
      {{passed(), raising("torch-2.8.0"), passed("torch-2.6.0")}, "cpu torch>=2.8,<2.14"},
      {{passed(), passed("uint8"), passed("torch-2.6.0"), raising("uint8 torch-2.6.0")},
       "cpu uint8 torch<2.14"}};
  for (const auto& [results, tags] : rows)
    EXPECT_THAT(gist(updated("", results)), ElementsAre("a " + tags + " xfail codegen-error"));
}

TEST(Update, KeepsWhatAStaticRunCannotShow) {
  EXPECT_THAT(gist(updated("a cpu xfail static-loop", {passed("static")})),
              ElementsAre("a cpu xfail static-loop"));
  const auto tables = tables_of({updated("a cpu xfail codegen-error", {passed("static")})});
  EXPECT_TRUE(judged(tables, raising()).expected);
  EXPECT_TRUE(judged(tables, passed("static")).expected);
}

TEST(Update, RemovesOnOneMachineWhatItWroteThere) {
  EXPECT_THAT(gist(updated(updated("", {raising()}), {passed()})), IsEmpty());
}

TEST(Update, KeepsAnEntryForEachConfigurationSeenUntilThatPassesToo) {
  std::string table = updated(updated("", {raising()}), {raising("clang-19.1")});
  table = updated(table, {passed()});
  EXPECT_THAT(gist(table), ElementsAre("a cpu clang xfail codegen-error"));
  table = updated(table, {raising()});
  EXPECT_THAT(gist(table), ElementsAre("a cpu xfail codegen-error"));
  EXPECT_THAT(gist(updated(updated(table, {passed("clang-19.1")}), {passed()})), IsEmpty());
}

TEST(Update, MakesAnExceptionWhereNarrowingTakesManyLinesAndLeavesNoneBehind) {
  const Words others{"clang-19.1", "avx2", "torch-2.6.0"};
  std::string table = updated("", {raising(), raising(others[0]), raising(others[1]), raising(others[2])});
  table = updated(table, {passed()});
  EXPECT_THAT(gist(table), ElementsAre("a cpu xfail codegen-error", "a cpu gcc avx512 torch>=2.14 pass"));
  for (const std::string& under : others) table = updated(table, {passed(under)});
  EXPECT_THAT(gist(table), IsEmpty());
}

TEST(Update, NarrowsAnEntryToThePyTorchBeforeAnUpgrade) {
  EXPECT_THAT(gist(updated(updated("", {raising("torch-2.6.0")}), {passed()})),
              ElementsAre("a cpu torch<2.14 xfail codegen-error"));
}

TEST(Update, LeavesWhatItDidNotSee) {
  EXPECT_THAT(gist(updated("a cpu cuda xfail codegen-error\nb cpu skip\n", {passed()})),
              ElementsAre("a cpu clang xfail codegen-error", "a cuda xfail codegen-error", "b cpu skip"));
  EXPECT_THAT(gist(updated("a cpu gcc avx2 avx512 xfail codegen-error", {passed()})),
              ElementsAre("a cpu gcc avx2 xfail codegen-error"));
  EXPECT_THAT(gist(updated("a cpu gcc xfail codegen-error", {passed()}, {.narrowing = Narrowing::unlisted})),
              ElementsAre("a cpu !float32 gcc xfail codegen-error"));
  EXPECT_THAT(gist(updated("a cpu windows skip", {raising()})),
              ElementsAre("a cpu windows skip", "a cpu xfail codegen-error"));
}

TEST(Update, CorrectsKindsInPlace) {
  EXPECT_EQ(updated("\xef\xbb\xbf# top\r\n  a   cpu   xfail            # mine\r\n\r\nb\tcpu\tskip",
                    {raising(), result_of("c", {no_loop})}),
            "\xef\xbb\xbf# top\r\n  a   cpu   xfail codegen-error  # mine\r\n\r\nb\tcpu\tskip\r\n"
            "c\tcpu\txfail no-loop  # the kernels have no loop");
  EXPECT_EQ(updated("a cpu gcc xfail timeout # mine\n", {raising()}),
            "a cpu gcc xfail codegen-error # mine\n");
}

TEST(Update, KeepsASortedTableSorted) {
  EXPECT_THAT(gist(updated("a cpu skip\nc cpu skip\n", {result_of("b", {codegen_error})})),
              ElementsAre("a cpu skip", "b cpu xfail codegen-error", "c cpu skip"));
}

TEST(Update, OverridesAGlobAndTakesTheOverrideBack) {
  const std::string table = updated("a* cpu gcc xfail codegen-error\n", {passed()});
  EXPECT_THAT(gist(table), ElementsAre("a cpu gcc pass", "a* cpu gcc xfail codegen-error"));
  EXPECT_EQ(updated(table, {raising()}), "a* cpu gcc xfail codegen-error\n");
}

TEST(Update, ChangesTheLayerThatDecided) {
  const Words after = updated_layers({"a cpu xfail codegen-error\n", "a cpu gcc rocm xfail timeout\n"},
                                     {passed("rocm"), result_of("b", {codegen_error})});
  EXPECT_THAT(gist(after[0]), ElementsAre("a cpu xfail codegen-error", "b cpu xfail codegen-error"));
  EXPECT_THAT(gist(after[1]), ElementsAre("a cpu gcc rocm pass"));
}

TEST(Update, OverridesADecoratorOnlyWhereItIsWrong) {
  Result result = raising();
  result.marked_xfail = {codegen_error, mismatch};
  EXPECT_EQ(updated("", {result}), "");
  result.failures.clear();
  EXPECT_TRUE(judged(tables_of({updated("", {result})}), result).expected);
}

TEST(Update, RecordsFlakesButNoCaseErrors) {
  EXPECT_THAT(gist(updated("", {passed(), raising(), result_of("b", {case_error})})),
              ElementsAre("a cpu flaky codegen-error"));
  for (const std::string table :
       {"a cpu flaky codegen-error", "a cpu xfail codegen-error|mismatch", "a cpu skip"}) {
    EXPECT_EQ(updated(table, {raising()}), table);
  }
  EXPECT_EQ(updated("a cpu flaky codegen-error", {passed()}), "a cpu flaky codegen-error");
}

Result wrong_in(const std::vector<Aspect>& aspects, const std::string& under = "") {
  return with_aspects(result_of("a", {mismatch}, under), aspects);
}

TEST(Update, NamesTheAspectAndTheDtypeOfAWrongResultOrACrash) {
  using enum Aspect;
  const std::vector<std::tuple<std::string, std::vector<Result>, std::string>> rows{
      {"", {wrong_in({values})}, "float32 xfail mismatch:values"},
      {"", {wrong_in({})}, "float32 xfail mismatch"},
      {"", {wrong_in({values, strides})}, "float32 xfail mismatch:values,mismatch:strides"},
      {"", {wrong_in({values}), wrong_in({dtype})}, "float32 xfail mismatch:values|mismatch:dtype"},
      {"", {result_of("a", {crash}), result_of("a", {crash}, "uint8")}, "uint8 float32 xfail crash"},
      {"a cpu xfail", {wrong_in({shape})}, "float32 xfail mismatch:shape"},
      {"a cpu gcc xfail mismatch:values", {wrong_in({dtype})}, "gcc float32 xfail mismatch:dtype"},
      {"a cpu float32 xfail mismatch:values",
       {wrong_in({values}), wrong_in({values}, "uint8")},
       "uint8 float32 xfail mismatch:values"},
      {"a cpu xfail mismatch", {wrong_in({values})}, "xfail mismatch"}};
  for (const auto& [before, results, line] : rows) {
    const Words after = gist(updated(before, results));
    ASSERT_EQ(after.size(), 1) << line;
    EXPECT_THAT(split(after[0], ' '), testing::UnorderedElementsAreArray(split("a cpu " + line, ' ')));
  }
}

TEST(Update, SharpensEntriesThatHoldOnlyOnRequest) {
  const std::string table = "a cpu xfail crash|mismatch # mine\nb cpu xfail mismatch\n";
  RunInfo info{.narrowing = Narrowing::listed};
  EXPECT_EQ(updated(table, {wrong_in({Aspect::values})}, info, true),
            "a cpu float32 xfail crash|mismatch:values # mine\nb cpu xfail mismatch\n");
  info.left_out["a"] = {"uint8"};
  EXPECT_THAT(updated(table, {wrong_in({Aspect::values})}, info, true),
              testing::StartsWith("a cpu uint8 float32 "));
}

TEST(Update, KeepsAnEntryForEachDtypeThatTheRunLeftOut) {
  const RunInfo info{.narrowing = Narrowing::listed, .left_out = {{"a", {"uint8"}}}};
  EXPECT_THAT(
      gist(updated("a cpu gcc xfail crash\nb cpu gcc xfail crash", {passed(), result_of("b", {})}, info)),
      ElementsAre("a cpu uint8 gcc xfail crash"));
  // assay 0.1 did not record a `dtype` of assay.toml.
  EXPECT_THAT(gist(updated("# seen: float32 uint8\na cpu gcc xfail crash", {passed()}, RunInfo())),
              ElementsAre("a cpu uint8 gcc xfail crash"));
}

TEST(Update, KeepsABundledCaseAndTheUsersOfTheSameNameApart) {
  const std::string table = "# cases: bundled\na cpu gcc xfail no-loop # theirs\n# cases: all\n";
  const auto from = [](const fs::path& file, Result result) {
    result.file = file;
    return result;
  };
  const fs::path bundled = project_folder() / "cases/views.py";
  const fs::path own = "/project/mine.py";
  EXPECT_EQ(judged(tables_of({table}), from(own, passed())).verdict, Verdict::pass);
  EXPECT_EQ(judged(tables_of({table}), from(bundled, passed())).verdict, Verdict::xpass);
  EXPECT_EQ(updated(table, {from(own, passed())}), table);

  const std::vector results{from(own, raising()), from(bundled, result_of("a", {no_loop})),
                            from(bundled, result_of("b", {no_loop}))};
  const Expectations after = tables_of({updated(table, results)});
  for (const Result& result : results) EXPECT_EQ(judged(after, result).verdict, Verdict::xfail);
  EXPECT_EQ(judged(after, from(own, result_of("b", {}))).verdict, Verdict::pass);
  EXPECT_EQ(after.tables()[0].last_origin, CaseOrigin::all);
}

TEST(CaseOrigin, OfAFileWithABundledNameGoesByItsContent) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "cases/views.py";
  EXPECT_EQ(origin_of(file), CaseOrigin::bundled);
  write_file(file, "mine");
  EXPECT_EQ(origin_of(file), CaseOrigin::other);
  write_file(file, read_file(project_folder() / "cases/views.py"));
  EXPECT_EQ(origin_of(file), CaseOrigin::bundled);
}

}  // namespace
}  // namespace assay
