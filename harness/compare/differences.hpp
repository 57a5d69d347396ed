#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace assay {

struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

/// Sets `excess[i]` to 0 where the values agree, and elsewhere to how far they are apart, in units
/// of the tolerance. NaN agrees with NaN, and an infinity with itself alone. Returns how many differ.
int64_t measure_excess(std::span<const double> actual, std::span<const double> expected, Tolerance tolerance,
                       std::span<double> excess);

/// Where a tensor differs, as `Mismatch::map` describes it. `columns` is its last dimension.
std::vector<std::string> draw_differences(std::span<const double> excess, int64_t columns);

}  // namespace assay
