#include "harness/base/text.hpp"

#include <gmock/gmock.h>

namespace assay {
namespace {

using testing::ElementsAre;

TEST(Text, SplitsLinesAtEveryKindOfEnd) {
  EXPECT_THAT(split_lines("a\nb\r\n\nc\rd"), ElementsAre("a", "b", "", "c", "d"));
  EXPECT_THAT(split_lines("a\r\n"), ElementsAre("a"));
  EXPECT_THAT(split_lines(""), ElementsAre());
}

TEST(Text, PrintableDropsWhatCouldActOnATerminal) {
  EXPECT_EQ(printable("\x1b[31mred\x1b[0m\a\r\n\tn\u00e9"), "red\n\tn\u00e9");
  EXPECT_EQ(printable("a\xff\xed\xa0\x80z"), "a\ufffd\ufffd\ufffd\ufffdz");
  EXPECT_EQ(printable("\xc2\x9b"), "");
  EXPECT_EQ(printable(std::string_view("\"\\\0\x7f\x1b[", 6)), "\"\\[");
  EXPECT_EQ(printable("\U0001f600\uffff\xe2\x82"), "\U0001f600\ufffd\ufffd");
}

TEST(Text, QuotesForAShellOnlyWhereNeeded) {
  EXPECT_EQ(shell_quote("cases/a.py"), "cases/a.py");
  EXPECT_EQ(shell_quote("it's $HOME"), R"('it'\''s $HOME')");
  EXPECT_EQ(shell_quote(""), "''");
}

TEST(Text, SuggestsOnlyWhatIsClose) {
  const std::vector<std::string> words{"cpu", "cuda", "float32"};
  EXPECT_EQ(nearest("cdua", words), "cuda");
  EXPECT_EQ(nearest("Flaot32", words), "float32");
  EXPECT_EQ(nearest("banana", words), "");
}

}  // namespace
}  // namespace assay
