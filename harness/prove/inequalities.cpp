#include "harness/prove/inequalities.hpp"

#include <algorithm>
#include <ranges>

namespace assay::prove {
namespace {

constexpr int step_limit = 400;
constexpr int proof_depth_limit = 60;

/// A limit above this is that of a type, and proves nothing that the ranges do not.
constexpr Integer useful_limit = Integer{1} << 40;

}  // namespace

Inequalities::Inequalities(Terms& terms, std::span<const Fact> facts) : terms_(terms) {
  conditions_.reserve(facts.size() + 8);
  for (const Fact& fact : facts) assume(fact.condition);
}

void Inequalities::assume(AtomId condition) {
  const Atom& atom = terms_[condition];
  if (atom.op != Op::both) {
    conditions_.push_back(condition);
    return;
  }
  for (const Polynomial& part : atom.arguments) {
    if (std::ranges::count(conditions_, part.atom()) == 0) assume(part.atom());
  }
}

bool Inequalities::at_least_zero(const Polynomial& value) {
  if (std::ranges::count(conditions_, Terms::no) > 0) return true;
  const size_t known = conditions_.size();
  steps_ = step_limit;
  depth_ = 0;
  try {
    return prove(value);
  } catch (const Unmodelled&) {
    conditions_.resize(known);
    return false;
  }
}

bool Inequalities::holds(AtomId condition) {
  if (std::ranges::count(conditions_, condition) > 0) return true;
  const Atom& atom = terms_[condition];
  if (atom.op == Op::at_least_zero) return at_least_zero(atom.arguments[0]);
  // Conditions share their parts, so a deep one could take exponential time.
  if ((atom.op != Op::both && atom.op != Op::either) || nesting_ >= 8) return false;
  ++nesting_;
  const bool first = holds(atom.arguments[0].atom());
  const bool result = first == (atom.op == Op::both) ? holds(atom.arguments[1].atom()) : first;
  --nesting_;
  return result;
}

bool Inequalities::prove(const Polynomial& goal) {
  const Range range = terms_.range_of(goal);
  if (range.low >= 0) return true;
  if (range.high < 0 || --steps_ < 0 || depth_ >= proof_depth_limit || goal.constant()) return false;
  const Integer content = goal.content();
  if (content > 1) return prove(goal.floored(content));

  ++depth_;
  const AtomId atom = terms_.top(goal);
  const Polynomial factor = goal.coefficient(atom);
  bool proved = false;
  if (prove(factor)) {
    proved = prove_by_bounds(goal, atom, factor, 1);
  } else if (prove(-factor)) {
    proved = prove_by_bounds(goal, atom, -factor, -1);
  }
  proved = proved || prove_by_cases(goal, atom, factor);
  --depth_;
  return proved;
}

/// `factor` is at least 0, and `sign * factor` is what `atom` is multiplied by in the goal.
bool Inequalities::prove_by_bounds(const Polynomial& goal, AtomId atom, const Polynomial& factor, int sign) {
  const auto suffices = [&](const Polynomial& bound) {
    const Polynomial scale = bound.coefficient(atom) * sign;
    if (const auto ratio = factor.divided_by(scale)) return prove(goal - *ratio * bound);
    // An integer above -1 is at least 0.
    return prove(scale * goal + scale - 1 - factor * bound);
  };
  return std::ranges::any_of(known_bounds(atom, sign), suffices) ||
         std::ranges::any_of(defining_bounds(atom, sign), suffices);
}

bool Inequalities::prove_by_cases(const Polynomial& goal, AtomId id, const Polynomial& factor) {
  const Atom& atom = terms_[id];
  if (steps_ < 0 || (atom.op != Op::minimum && atom.op != Op::maximum && atom.op != Op::choice)) return false;
  const size_t first = atom.op == Op::choice ? 1 : 0;
  const Polynomial difference = atom.arguments[first] - atom.arguments[first + 1];
  const AtomId takes_first = atom.op == Op::choice
                                 ? atom.arguments[0].atom()
                                 : terms_.at_least_zero(atom.op == Op::maximum ? difference : -difference);
  const auto proves = [&](AtomId condition, const Polynomial& value) {
    const size_t known = conditions_.size();
    assume(condition);
    const bool proved = prove(goal + factor * (value - Polynomial::of(id)));
    conditions_.resize(known);
    const Atom& test = terms_[condition];
    return proved || (test.op == Op::at_least_zero && prove(-test.arguments[0] - 1));
  };
  return proves(takes_first, atom.arguments[first]) &&
         proves(terms_.negated(takes_first), atom.arguments[first + 1]);
}

std::vector<Polynomial> Inequalities::known_bounds(AtomId atom, int sign) {
  std::vector<Polynomial> bounds;
  // The newest facts are the narrowest. `prove` may add more and take them away again.
  for (size_t i = conditions_.size(); i-- > 0;) {
    const Atom& fact = terms_[conditions_[i]];
    if (fact.top != atom || std::ranges::count(bounds, fact.arguments[0]) > 0) continue;
    const Polynomial scale = fact.arguments[0].coefficient(atom);
    if (terms_.top(scale) != atom && prove(scale * sign - 1)) bounds.push_back(fact.arguments[0]);
  }
  return bounds;
}

std::vector<Polynomial> Inequalities::defining_bounds(AtomId id, int sign) {
  const Atom& atom = terms_[id];
  const std::vector<Polynomial>& parts = atom.arguments;
  const Polynomial self = Polynomial::of(id);
  std::vector<Polynomial> bounds;
  if (steps_ < 0) return bounds;
  if (atom.op == Op::quotient && prove(parts[1] - 1)) {
    if (sign < 0 && atom.level > 0) {
      if (const auto most = largest(parts[0])) {
        const auto whole = (*most + 1).divided_by(parts[1]);
        bounds.push_back((whole ? *whole - 1 : terms_.quotient(*most, parts[1])) - self);
      }
    }
    if (sign > 0 && atom.range.low < 0 && prove(parts[0])) bounds.push_back(self);
    bounds.push_back(sign < 0 ? parts[0] - parts[1] * self : parts[1] * self + parts[1] - 1 - parts[0]);
  } else if (atom.op == Op::remainder && prove(parts[1] - 1)) {
    bounds.push_back(sign > 0 ? self : parts[1] - 1 - self);
    if (sign < 0 && prove(parts[0])) bounds.push_back(parts[0] - self);
  } else if (atom.op == (sign > 0 ? Op::maximum : Op::minimum)) {
    for (const Polynomial& part : parts) bounds.push_back((self - part) * sign);
  }
  const Integer limit = sign > 0 ? atom.range.low : atom.range.high;
  const Polynomial by_range = (self - limit) * sign;
  if (limit < useful_limit && limit > -useful_limit && std::ranges::count(bounds, by_range) == 0) {
    // A variable's range is no narrower than its loop's condition.
    if (atom.op != Op::variable || sign > 0 || known_bounds(id, sign).empty()) {
      bounds.insert(atom.level > 0 && sign > 0 ? bounds.begin() : bounds.end(), by_range);
    }
  }
  return bounds;
}

std::optional<Polynomial> Inequalities::largest(Polynomial value) {
  while (terms_.summary(value).level > 0) {
    if (--steps_ < 0) return {};
    const AtomId atom = terms_.top(value);
    const Polynomial factor = value.coefficient(atom);
    const int sign = prove(factor) ? -1 : 1;
    if (sign > 0 && !prove(-factor)) return {};
    std::vector<Polynomial> bounds = known_bounds(atom, sign);
    if (bounds.empty()) bounds = defining_bounds(atom, sign);
    const auto ratio = bounds.empty() ? std::nullopt : (-factor).divided_by(bounds[0].coefficient(atom));
    if (!ratio) return {};
    value = value + *ratio * bounds[0];
  }
  return value;
}

}  // namespace assay::prove
