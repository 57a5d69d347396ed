#include "harness/compare/differences.hpp"

#include <gmock/gmock.h>

#include <limits>

namespace assay {
namespace {

using testing::ElementsAre;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

TEST(Differences, NonFiniteValuesAgreeOnlyWithThemselves) {
  const std::vector<double> actual{nan, inf, -0.0, nan, 1, -inf, 1e308};
  const std::vector<double> expected{nan, inf, 0.0, 1, nan, inf, inf};
  std::vector<double> excess(actual.size());
  EXPECT_EQ(measure_excess(actual, expected, {1, 1}, excess), 4);
  EXPECT_THAT(excess, ElementsAre(0, 0, 0, inf, inf, inf, inf));
}

TEST(Differences, TheToleranceGrowsWithTheExpectedValue) {
  std::vector<double> excess(2);
  measure_excess(std::vector<double>{106, 8}, std::vector<double>{100, 2}, {0.25, 1}, excess);
  EXPECT_THAT(excess, ElementsAre(0, 4));
}

TEST(Differences, ASmallElementMustKeepSomeDigits) {
  const std::vector<double> actual{1.5, 0.5, 1e-9, 0.5};
  const std::vector<double> expected{1, 0.25, 0, 0.25};
  std::vector<double> excess(actual.size());
  const Tolerance tolerance{.absolute = 1, .share = 0.5, .floor = 1e-8};
  measure_excess(actual, expected, tolerance, excess, std::vector<double>{0, 0, 0, 0.25});
  EXPECT_THAT(excess, ElementsAre(0, 2, 0, 0));
}

TEST(Differences, OneElementOfManyShows) {
  std::vector<double> actual(size_t{2000} * 1000);
  const std::vector<double> expected = actual;
  std::vector<double> excess = actual;
  actual.back() = 1;
  EXPECT_EQ(measure_excess(actual, expected, {}, excess), 1);
  std::vector<uint8_t> differs(excess.size());
  differs.back() = 1;
  const auto map = draw_differences(differs, 1000);
  ASSERT_EQ(map.size(), 32);
  EXPECT_EQ(map.front(), std::string(64, '.'));
  EXPECT_EQ(map.back(), std::string(63, '.') + "x");
}

}  // namespace
}  // namespace assay
