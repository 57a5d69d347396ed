#pragma once

#include "harness/prove/graph_model.hpp"

// Shows which elements a set of stores surely writes, by joining them into ever larger boxes.
namespace assay::prove {

/// The elements base + i * stride + j * stride'..., for all i, j... below their counts, which are at least 0.
struct Box {
  struct Side {
    Polynomial stride;
    Polynomial count;

    auto operator<=>(const Side&) const = default;
  };

  Polynomial base;
  std::vector<Side> sides;  ///< sorted

  auto operator<=>(const Box&) const = default;
};

/// A box that the access touches all of, in one iteration of its first `depth` loops, where `facts` hold.
std::optional<Box> box_of(Terms& terms, const Access& access, size_t depth, const Facts& facts);

/// Joins those that touch.
void join_boxes(std::vector<Box>& boxes);

/// Whether the boxes hold the address wherever the facts hold.
bool boxes_hold(Terms& terms, const std::vector<Box>& boxes, const Polynomial& address, const Facts& facts);

}  // namespace assay::prove
