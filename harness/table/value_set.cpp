#include "harness/table/value_set.hpp"

#include <algorithm>

namespace assay {

ValueSet::ValueSet(Value from, Value to) {
  if (from < to) ranges_.push_back({from, to});
}

bool ValueSet::contains(Value value) const {
  return std::ranges::any_of(ranges_, [&](Range range) { return range.from <= value && value < range.to; });
}

ValueSet ValueSet::operator~() const {
  ValueSet gaps;
  Value from = 0;
  for (const Range range : ranges_) {
    if (from < range.from) gaps.ranges_.push_back({from, range.from});
    from = range.to;
  }
  if (from < end) gaps.ranges_.push_back({from, end});
  return gaps;
}

ValueSet ValueSet::operator&(const ValueSet& other) const {
  ValueSet common;
  auto mine = ranges_.begin();
  auto theirs = other.ranges_.begin();
  while (mine != ranges_.end() && theirs != other.ranges_.end()) {
    const Range overlap{std::max(mine->from, theirs->from), std::min(mine->to, theirs->to)};
    if (overlap.from < overlap.to) common.ranges_.push_back(overlap);
    ++(mine->to < theirs->to ? mine : theirs);
  }
  return common;
}

}  // namespace assay
