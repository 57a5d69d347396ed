#include "harness/collect/collection.hpp"

#include <gmock/gmock.h>

namespace assay {
namespace {

TEST(Collection, TellsApartTheMethodsOfSiblingFiles) {
  std::vector<assay::Test> tests{{.case_name = "add", .file = "a.py", .qualified = "A.add"},
                                 {.case_name = "sub", .file = "a.py", .qualified = "A.sub"},
                                 {.case_name = "add", .file = "b.py", .qualified = "B.add"},
                                 {.case_name = "add", .file = "c.py", .qualified = "B.add"},
                                 {.case_name = "add", .file = "d.py"}};
  tell_apart(tests);
  Words names;
  std::ranges::transform(tests, std::back_inserter(names), &assay::Test::case_name);
  EXPECT_THAT(names, testing::ElementsAre("A.add", "sub", "b.B.add", "c.B.add", "add"));
}

}  // namespace
}  // namespace assay
