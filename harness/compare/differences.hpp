#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

namespace assay {

/// An element may be off by `relative` times its expected size, plus `absolute`.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
  /// `absolute` counts for no more than this share of the element, so that a small one keeps some digits.
  double share = std::numeric_limits<double>::infinity();
  /// A difference up to this is always allowed.
  double floor = 0;
};

/// Sets `excess[i]` to 0 where the values agree, and elsewhere to how far they are apart, in units
/// of the tolerance. NaN agrees with NaN, and an infinity with itself alone. Returns how many differ.
/// Where `slack[i]` is above the tolerance, it takes its place.
int64_t measure_excess(std::span<const double> actual, std::span<const double> expected, Tolerance tolerance,
                       std::span<double> excess, std::span<const double> slack = {});

/// Where a tensor differs, as `Mismatch::map` describes it. `columns` is its last dimension.
std::vector<std::string> draw_differences(std::span<const uint8_t> differs, int64_t columns);

}  // namespace assay
