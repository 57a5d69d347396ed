#include "harness/compare/differences.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace assay {
namespace {

double excess_of(double actual, double expected, Tolerance tolerance, double slack) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return 0;
  if (!std::isfinite(actual) || !std::isfinite(expected)) return std::numeric_limits<double>::infinity();
  const double size = std::abs(expected);
  const double absolute =
      std::isinf(tolerance.share) ? tolerance.absolute : std::min(tolerance.absolute, tolerance.share * size);
  const double allowed = std::max({absolute + tolerance.relative * size, tolerance.floor, slack});
  const double apart = std::abs(actual - expected);
  return apart <= allowed ? 0 : allowed > 0 ? apart / allowed : apart;
}

}  // namespace

int64_t measure_excess(std::span<const double> actual, std::span<const double> expected, Tolerance tolerance,
                       std::span<double> excess, std::span<const double> slack) {
  int64_t count = 0;
#pragma omp parallel for num_threads(2) reduction(+ : count) if (actual.size() > 100'000)
  for (size_t at = 0; at < actual.size(); ++at) {
    excess[at] = excess_of(actual[at], expected[at], tolerance, slack.empty() ? 0 : slack[at]);
    count += excess[at] > 0 ? 1 : 0;
  }
  return count;
}

std::vector<std::string> draw_differences(std::span<const uint8_t> differs, int64_t columns) {
  if (differs.empty()) return {};
  const int64_t rows = std::ssize(differs) / columns;
  const int64_t height = std::min<int64_t>(rows, 32);
  const int64_t width = std::min<int64_t>(columns, 64);
  std::vector<std::string> map(height, std::string(width, '.'));
  for (int64_t at = 0; at < std::ssize(differs); ++at) {
    if (differs[at] != 0) map[at / columns * height / rows][at % columns * width / columns] = 'x';
  }
  return map;
}

}  // namespace assay
