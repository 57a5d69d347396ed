#pragma once

#include <span>
#include <vector>

#include "harness/table/condition.hpp"

namespace assay {

/// What to do with the ISAs and wrappers that no point has: `avx2` leaves them out, `!avx512` keeps them.
enum class Unseen { leave_out, keep };

/// Few and short conditions within `base` that together hold at each point of `inside` and at none of
/// `outside`. They always name their devices, and add other tags only to keep a point out.
std::vector<Condition> cover(const Condition& base, std::span<const Point> inside,
                             std::span<const Point> outside, Unseen unseen);

}  // namespace assay
