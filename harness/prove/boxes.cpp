#include "harness/prove/boxes.hpp"

#include <algorithm>

namespace assay::prove {
namespace {

/// Drops the sides of one element, and joins a side with the one that continues it.
void simplify(Box& box) {
  std::erase_if(box.sides, [](const Box::Side& side) { return side.count == 1; });
  for (size_t i = 0; i < box.sides.size(); ++i) {
    const Polynomial reach = box.sides[i].stride * box.sides[i].count;
    const auto next = std::ranges::find(box.sides, reach, &Box::Side::stride);
    if (next == box.sides.end() || &*next == &box.sides[i]) continue;
    box.sides[i].count = box.sides[i].count * next->count;
    box.sides.erase(next);
    return simplify(box);
  }
  std::ranges::sort(box.sides);
}

/// The two as one, if `second` goes on where `first` ends. With `repeats`, also if it is a shifted copy.
std::optional<Box> joined_box(const Box& first, const Box& second, bool repeats) {
  Box whole{first.base, {}};
  std::vector<Box::Side> left;
  std::vector<Box::Side> right;
  std::ranges::set_intersection(first.sides, second.sides, std::back_inserter(whole.sides));
  std::ranges::set_difference(first.sides, second.sides, std::back_inserter(left));
  std::ranges::set_difference(second.sides, first.sides, std::back_inserter(right));
  if (left.size() > 1 || right.size() > 1) return {};
  const Polynomial shift = second.base - first.base;
  if (left.empty() && right.empty()) {
    if (shift == 0) return first;
    const bool continues = shift == 1 || std::ranges::any_of(whole.sides, [&](const Box::Side& side) {
                             return side.stride * side.count == shift;
                           });
    if (!continues && (!repeats || shift.terms()[0].coefficient <= 0)) return {};
    whole.sides.push_back({shift, 2});
  } else {
    const Polynomial stride = left.empty() ? right[0].stride : left[0].stride;
    const Polynomial count = left.empty() ? 1 : left[0].count;
    if ((!right.empty() && right[0].stride != stride) || shift != stride * count) return {};
    whole.sides.push_back({stride, count + (right.empty() ? 1 : right[0].count)});
  }
  simplify(whole);
  return whole;
}

bool join_two(std::vector<Box>& boxes, bool repeats) {
  for (size_t i = 0; i < boxes.size(); ++i) {
    for (size_t j = 0; j < boxes.size(); ++j) {
      auto whole = i == j ? std::nullopt : joined_box(boxes[i], boxes[j], repeats);
      if (!whole) continue;
      boxes[i] = std::move(*whole);
      boxes.erase(boxes.begin() + static_cast<ptrdiff_t>(j));
      return true;
    }
  }
  return false;
}

}  // namespace

std::optional<Box> box_of(Terms& terms, const Access& access, size_t depth, const Facts& facts) {
  if (!access.is_certain) return {};
  const AtomId first_inner =
      depth < access.loops.size() ? access.loops[depth]->variable : std::numeric_limits<AtomId>::max();
  const auto is_fixed = [&](const Polynomial& value) {
    const Atom parts = terms.summary(value);
    return parts.level < first_inner && !parts.has_lane;
  };
  Inequalities outside(terms, facts);
  Inequalities inside = outside;
  Box box{access.address, {}};
  for (const auto& loop : std::span(access.loops).subspan(depth)) {
    const Polynomial variable = Polynomial::of(loop->variable);
    // Any limits will do, since the conditions are verified below. The narrowest are the likeliest to pass.
    Polynomial low = 0;
    Polynomial high = loop->count - 1;
    for (const Fact& fact : access.facts) {
      const Atom& bound = terms[fact.condition];
      if (bound.top != loop->variable) continue;
      const Polynomial& value = bound.arguments[0];
      if (is_fixed(value - variable) && !outside.at_least_zero(low - variable + value))
        low = variable - value;
      if (is_fixed(value + variable) &&
          (value + variable == low || !outside.at_least_zero(value + variable - high)))
        high = value + variable;
    }
    const Polynomial stride = access.address.coefficient(loop->variable);
    const Polynomial count = high - low + 1;
    if (!is_fixed(stride) || !is_fixed(count) || !outside.at_least_zero(low) || !outside.at_least_zero(count))
      return {};
    box.base = box.base - stride * (variable - low);
    if (stride != 0 || !outside.at_least_zero(count - 1)) box.sides.push_back({stride, count});
    inside.assume_at_least_zero(count - 1);
    inside.assume_at_least_zero(variable - low);
    inside.assume_at_least_zero(high - variable);
  }
  const auto is_met = [&](const Fact& fact) {
    return fact.origin != Fact::Origin::control || inside.holds(fact.condition);
  };
  if (!is_fixed(box.base) || !std::ranges::all_of(access.facts, is_met)) return {};
  simplify(box);
  return box;
}

void join_boxes(std::vector<Box>& boxes) {
  std::erase_if(boxes, [](const Box& box) {
    return std::ranges::count(box.sides, Polynomial(0), &Box::Side::count) > 0;
  });
  while (join_two(boxes, false)) continue;
  // A shifted copy may be joined with the wrong partner, so what is known by now is kept.
  std::vector<Box> guessed = boxes;
  while (join_two(guessed, false) || join_two(guessed, true)) continue;
  if (guessed.size() < boxes.size()) boxes.insert(boxes.end(), guessed.begin(), guessed.end());
}

bool boxes_hold(Terms& terms, const std::vector<Box>& boxes, const Polynomial& address, const Facts& facts) {
  Inequalities known(terms, facts);
  std::vector<std::pair<Polynomial, Polynomial>> spans;
  for (const Box& box : boxes) {
    if (box.sides.empty()) spans.emplace_back(box.base, box.base + 1);
    if (box.sides.size() == 1 && box.sides[0].stride == 1)
      spans.emplace_back(box.base, box.base + box.sides[0].count);
  }
  for (auto [start, end] : spans) {
    if (!known.at_least_zero(address - start)) continue;
    for (size_t i = 0; i <= spans.size(); ++i) {
      if (known.at_least_zero(end - 1 - address)) return true;
      const auto next = std::ranges::find_if(spans, [&](const auto& span) {
        return span.second != end && known.at_least_zero(end - span.first) &&
               known.at_least_zero(span.second - end);
      });
      if (next == spans.end()) break;
      end = next->second;
    }
  }
  return false;
}

}  // namespace assay::prove
