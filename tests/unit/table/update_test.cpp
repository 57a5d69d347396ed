#include <fmt/format.h>
#include <gmock/gmock.h>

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
Result crashing(const std::string& under = "") { return result_of("a", {crash}, under); }

TEST(Update, WritesTheSimplestCondition) {
  const std::vector<std::pair<std::vector<Result>, std::string>> rows{
      {{crashing()}, "cpu"},
      {{crashing(), crashing("clang-19.1"), crashing("cuda")}, "cpu cuda"},
      {{passed(), crashing("clang-19.1")}, "cpu clang"},
      {{passed(), crashing("gcc-16.2")}, "cpu gcc>=16"},
      {{passed("gcc-12.3"), crashing()}, "cpu gcc<12.3"},
      {{passed(), crashing("clang-19.1 asan")}, "cpu asan"},
      {{crashing("windows")}, "cpu windows"},
      {{passed(), crashing("avx2")}, "cpu avx2"},
      {{passed(), crashing("torch-2.8.0"), passed("torch-2.6.0")}, "cpu torch>=2.8,<2.14"},
      {{passed(), passed("uint8"), passed("torch-2.6.0"), crashing("uint8 torch-2.6.0")},
       "cpu uint8 torch<2.14"}};
  for (const auto& [results, tags] : rows)
    EXPECT_THAT(gist(updated("", results)), ElementsAre("a " + tags + " xfail crash"));
}

TEST(Update, RemovesOnOneMachineWhatItWroteThere) {
  EXPECT_THAT(gist(updated(updated("", {crashing()}), {passed()})), IsEmpty());
}

TEST(Update, KeepsAnEntryForEachConfigurationSeenUntilThatPassesToo) {
  std::string table = updated(updated("", {crashing()}), {crashing("clang-19.1")});
  table = updated(table, {passed()});
  EXPECT_THAT(gist(table), ElementsAre("a cpu clang xfail crash"));
  table = updated(table, {crashing()});
  EXPECT_THAT(gist(table), ElementsAre("a cpu xfail crash"));
  EXPECT_THAT(gist(updated(updated(table, {passed("clang-19.1")}), {passed()})), IsEmpty());
}

TEST(Update, MakesAnExceptionWhereNarrowingTakesManyLinesAndLeavesNoneBehind) {
  const Words others{"clang-19.1", "avx2", "torch-2.6.0"};
  std::string table =
      updated("", {crashing(), crashing(others[0]), crashing(others[1]), crashing(others[2])});
  table = updated(table, {passed()});
  EXPECT_THAT(gist(table), ElementsAre("a cpu xfail crash", "a cpu gcc avx512 torch>=2.14 pass"));
  for (const std::string& under : others) table = updated(table, {passed(under)});
  EXPECT_THAT(gist(table), IsEmpty());
}

TEST(Update, NarrowsAnEntryToThePyTorchBeforeAnUpgrade) {
  EXPECT_THAT(gist(updated(updated("", {crashing("torch-2.6.0")}), {passed()})),
              ElementsAre("a cpu torch<2.14 xfail crash"));
}

TEST(Update, LeavesWhatItDidNotSee) {
  EXPECT_THAT(gist(updated("a cpu cuda xfail crash\nb cpu skip\n", {passed()})),
              ElementsAre("a cpu clang xfail crash", "a cuda xfail crash", "b cpu skip"));
  EXPECT_THAT(gist(updated("a cpu gcc avx2 avx512 xfail crash", {passed()})),
              ElementsAre("a cpu gcc avx2 xfail crash"));
  EXPECT_THAT(gist(updated("a cpu gcc xfail crash", {passed()}, {"--dtype", "float32"})),
              ElementsAre("a cpu !float32 gcc xfail crash"));
  EXPECT_THAT(gist(updated("a cpu windows skip", {crashing()})),
              ElementsAre("a cpu windows skip", "a cpu xfail crash"));
}

TEST(Update, CorrectsKindsInPlace) {
  EXPECT_EQ(updated("\xef\xbb\xbf# top\r\n  a   cpu   xfail            # mine\r\n\r\nb\tcpu\tskip",
                    {crashing(), result_of("c", {no_loop})}),
            "\xef\xbb\xbf# top\r\n  a   cpu   xfail crash      # mine\r\n\r\nb\tcpu\tskip\r\n"
            "c\tcpu\txfail no-loop  # the kernels have no loop");
  EXPECT_EQ(updated("a cpu gcc xfail timeout # mine\n", {crashing()}), "a cpu gcc xfail crash # mine\n");
}

TEST(Update, KeepsASortedTableSorted) {
  EXPECT_THAT(gist(updated("a cpu skip\nc cpu skip\n", {result_of("b", {crash})})),
              ElementsAre("a cpu skip", "b cpu xfail crash", "c cpu skip"));
}

TEST(Update, OverridesAGlobAndTakesTheOverrideBack) {
  const std::string table = updated("a* cpu gcc xfail crash\n", {passed()});
  EXPECT_THAT(gist(table), ElementsAre("a cpu gcc pass", "a* cpu gcc xfail crash"));
  EXPECT_EQ(updated(table, {crashing()}), "a* cpu gcc xfail crash\n");
}

TEST(Update, ChangesTheLayerThatDecided) {
  const Words after = updated_layers({"a cpu xfail crash\n", "a cpu gcc rocm xfail timeout\n"},
                                     {passed("rocm"), result_of("b", {crash})});
  EXPECT_THAT(gist(after[0]), ElementsAre("a cpu xfail crash", "b cpu xfail crash"));
  EXPECT_THAT(gist(after[1]), ElementsAre("a cpu gcc rocm pass"));
}

TEST(Update, OverridesADecoratorOnlyWhereItIsWrong) {
  Result result = crashing();
  result.marked_xfail = {crash, mismatch};
  EXPECT_EQ(updated("", {result}), "");
  result.failures.clear();
  EXPECT_TRUE(judged(tables_of({updated("", {result})}), result).expected);
}

TEST(Update, RecordsFlakesButNoCaseErrors) {
  EXPECT_THAT(gist(updated("", {passed(), crashing(), result_of("b", {case_error})})),
              ElementsAre("a cpu flaky crash"));
  for (const std::string table : {"a cpu flaky crash", "a cpu xfail crash|mismatch", "a cpu skip"}) {
    EXPECT_EQ(updated(table, {crashing()}), table);
  }
  EXPECT_EQ(updated("a cpu flaky crash", {passed()}), "a cpu flaky crash");
}

}  // namespace
}  // namespace assay
