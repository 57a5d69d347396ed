#include "harness/collect/keywords.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "harness/base/error.hpp"

namespace assay {
namespace {

bool selects(const std::string& expression, const std::string& name, const std::string& dtype = "float32") {
  return Keywords(expression).matches({.case_name = name, .dtype = dtype, .file = "cases/pooling.py"}, "cpu");
}

TEST(Keywords, MatchNamesFilesDtypesAndDevices) {
  EXPECT_TRUE(selects("", "softmax"));
  EXPECT_TRUE(selects("MAX and pooling and cpu and float32", "softmax"));
  EXPECT_TRUE(selects("test_soft", "softmax"));
  EXPECT_FALSE(selects("float16", "softmax", "bfloat16"));
  EXPECT_FALSE(selects("shapes", "softmax"));
}

TEST(Keywords, AFullNameMatchesOneCaseOnOneDevice) {
  EXPECT_TRUE(selects("test_sum_dynamic_shapes_cpu", "sum"));
  EXPECT_FALSE(selects("test_sum_dynamic_shapes_cpu", "sum_rows"));
  EXPECT_FALSE(selects("test_sum_dynamic_shapes_cuda", "sum"));
  EXPECT_EQ(Keywords("test_sum_dynamic_shapes_cuda").device(), "cuda");
}

TEST(Keywords, AnErrorHasItsCaret) {
  EXPECT_THAT([] { Keywords("a or )"); },
              testing::ThrowsMessage<Error>(testing::EndsWith("a or )\n         ^")));
  EXPECT_THROW(Keywords(std::string(100000, '(')), Error);
}

/// An expression over a word that matches and one that does not, with its value. It has parentheses
/// only where its operator binds less tightly than `level`.
std::pair<std::string, bool> pick_expression(int depth, int level) {
  const int kind = depth == 0 ? 3 : *rc::gen::resize(100, rc::gen::inRange(0, 4));
  if (kind == 3) return *rc::gen::arbitrary<bool>() ? std::pair("max", true) : std::pair("min", false);
  auto [text, value] = pick_expression(depth - 1, kind);
  if (kind == 2) return {"not " + text, !value};
  const auto [other, other_value] = pick_expression(depth - 1, kind);
  text += (kind == 0 ? " or " : " and ") + other;
  return {kind < level ? "(" + text + ")" : text, kind == 0 ? value || other_value : value && other_value};
}

TEST(Keywords, FollowPythonsPrecedence) {
  EXPECT_TRUE(rc::check([] {
    const auto [text, value] = pick_expression(4, 0);
    RC_ASSERT(selects(text, "softmax") == value);
  }));
}

TEST(Keywords, AnyNameCanBeSelected) {
  EXPECT_TRUE(rc::check([] {
    const auto name = *rc::gen::nonEmpty(rc::gen::container<std::string>(rc::gen::inRange(' ', '~')));
    RC_ASSERT(selects(keyword_for(name, "cpu"), name));
  }));
}

}  // namespace
}  // namespace assay
