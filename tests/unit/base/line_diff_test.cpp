#include "harness/base/line_diff.hpp"

#include <gmock/gmock.h>

namespace assay {
namespace {

TEST(LineDiff, PrintsAsDiffDoes) {
  EXPECT_EQ(unified_diff(diff_lines("a\nb\nc\nd\ne\nf\n", "a\nB\nc\nd\ne\nf\ng\n", 1), "old", "new"),
            "--- old\n+++ new\n@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n@@ -6,1 +6,2 @@\n f\n+g\n");
  EXPECT_EQ(unified_diff(diff_lines("", "a\n"), "old", "new"), "--- old\n+++ new\n@@ -0,0 +1,1 @@\n+a\n");
  EXPECT_TRUE(diff_lines("a\r\nb", "a\nb\n").empty());
}

TEST(LineDiff, KeepsLinesThatRepeat) {
  const auto hunks = diff_lines("x\n}\n}\ny\n", "p\n}\n}\nq\n");
  EXPECT_EQ(std::ranges::count(hunks.at(0).lines, DiffLine::Change::kept, &DiffLine::change), 2);
}

}  // namespace
}  // namespace assay
