#include "harness/prove/terms.hpp"

#include <algorithm>
#include <bit>

namespace assay::prove {
namespace {

/// Whatever walks an atom recurses.
constexpr int atom_depth_limit = 300;
constexpr Range truth{0, 1};

Integer saturated_product(Integer left, Integer right) {
  Integer product = 0;
  if (__builtin_mul_overflow(left, right, &product)) {
    return (left < 0) == (right < 0) ? Range::endless : -Range::endless;
  }
  return std::clamp(product, -Range::endless, Range::endless);
}

/// A limit that has reached `endless` is lost, whichever side it is on.
Range loosened(Integer low, Integer high) {
  constexpr Integer far = Range::endless / 2;
  return {low <= -far ? -Range::endless : std::min(low, far),
          high >= far ? Range::endless : std::max(high, -far)};
}

Range product_range(const Range& left, const Range& right) {
  const auto [low, high] =
      std::minmax({saturated_product(left.low, right.low), saturated_product(left.low, right.high),
                   saturated_product(left.high, right.low), saturated_product(left.high, right.high)});
  return loosened(low, high);
}

Integer divided_limit(Integer limit, Integer divisor) {
  return limit == Range::endless || limit == -Range::endless ? limit : floor_divide(limit, divisor);
}

}  // namespace

Range Range::of_type(int bits, bool is_unsigned) {
  if (bits == 0) return {};
  const Integer count = Integer{1} << bits;
  return is_unsigned ? Range{0, count - 1} : Range{-count / 2, count / 2 - 1};
}

Terms::Terms() {
  atoms_.resize(1);
  atoms_.push_back({.op = Op::at_least_zero, .arguments = {0}, .range = {1, 1}});
  atoms_.push_back({.op = Op::at_least_zero, .arguments = {-1}, .range = {0, 0}});
  atoms_.push_back({.op = Op::variable, .range = {0, 255}, .has_lane = true});
}

AtomId Terms::intern(Atom atom) {
  const auto id = static_cast<AtomId>(atoms_.size());
  for (const Polynomial& argument : atom.arguments) {
    const Atom part = summary(argument);
    atom.level = std::max(atom.level, part.level);
    atom.depth = std::max(atom.depth, part.depth + 1);
    atom.has_data = atom.has_data || part.has_data;
    atom.has_real = atom.has_real || part.has_real;
    atom.has_lane = atom.op != Op::all_lanes && (atom.has_lane || part.has_lane);
  }
  if (atom.depth > atom_depth_limit) throw Unmodelled("a chain of more than 300 integer operations");
  if (atom.op == Op::variable) atom.level = id;
  if (atom.op == Op::at_least_zero) atom.top = top(atom.arguments[0]);
  const auto [place, is_new] = ids_.try_emplace(
      {atom.op, atom.tag, atom.real_op, atom.single, atom.op == Op::wrapped ? atom.range.low : 0,
       atom.op == Op::wrapped || atom.op == Op::rounded ? atom.range.high : 0, atom.arguments},
      id);
  if (is_new) atoms_.push_back(std::move(atom));
  return place->second;
}

AtomId Terms::fresh(Op op, Range range, std::vector<Polynomial> arguments) {
  return intern({.op = op,
                 .arguments = std::move(arguments),
                 .tag = std::ssize(atoms_),
                 .range = range,
                 .has_data = op == Op::opaque || op == Op::input});
}

void Terms::limit(AtomId size, Integer high) {
  atoms_[size].range.high = std::min(atoms_[size].range.high, high);
}

Polynomial Terms::quotient(const Polynomial& dividend, const Polynomial& divisor) {
  const Range below = range_of(divisor);
  if (divisor == 0) return 0;
  if (below.high < 0) return quotient(-dividend, -divisor);
  if (const auto whole = dividend.divided_by(divisor); whole && below.low > 0) return *whole;
  Range range;
  const Range above = range_of(dividend);
  if (const auto constant = divisor.constant()) {
    // One form for equal quotients, such as (n + 1) / 2 and (n - 1) / 2 + 1.
    Polynomial multiples;
    for (const Polynomial::Term& term : dividend.terms()) {
      if (term.factors[0] != 0 && term.coefficient % *constant != 0) continue;
      Polynomial part = floor_divide(term.coefficient, *constant);
      for (const AtomId factor : term.factors) part = factor == 0 ? part : part * Polynomial::of(factor);
      multiples = multiples + part;
    }
    if (multiples != 0) return multiples + quotient(dividend - multiples * divisor, divisor);
    range = {divided_limit(above.low, *constant), divided_limit(above.high, *constant)};
    if (range.low == range.high) return range.low;
    const Integer common = common_divisor(dividend.content(), *constant);
    if (common > 1) return quotient(dividend.floored(common), *constant / common);
  } else if (below.low >= 0) {
    range = {std::min<Integer>(above.low, 0), std::max<Integer>(above.high, 0)};
  }
  return Polynomial::of(intern({.op = Op::quotient, .arguments = {dividend, divisor}, .range = range}));
}

Polynomial Terms::remainder(const Polynomial& dividend, const Polynomial& divisor) {
  const Atom parts = summary(dividend);
  const Range below = range_of(divisor);
  // Among sizes, this is how Inductor writes a loop's tail.
  if (divisor.constant() && parts.level == 0 && !parts.has_data) {
    return dividend - divisor * quotient(dividend, divisor);
  }
  const Range range = below.low > 0 ? loosened(0, below.high - 1) : Range();
  return Polynomial::of(intern({.op = Op::remainder, .arguments = {dividend, divisor}, .range = range}));
}

Polynomial Terms::extreme(Op op, const Polynomial& left, const Polynomial& right) {
  const Range difference = range_of(left - right);
  if (difference.low >= 0) return op == Op::maximum ? left : right;
  if (difference.high <= 0) return op == Op::maximum ? right : left;
  const Range first = range_of(left);
  const Range second = range_of(right);
  const Range range = op == Op::maximum
                          ? Range{std::max(first.low, second.low), std::max(first.high, second.high)}
                          : Range{std::min(first.low, second.low), std::min(first.high, second.high)};
  return Polynomial::of(
      intern({.op = op, .arguments = {std::min(left, right), std::max(left, right)}, .range = range}));
}

Polynomial Terms::choice(AtomId condition, const Polynomial& first, const Polynomial& second) {
  if (condition == yes || first == second) return first;
  if (condition == no) return second;
  const Range left = range_of(first);
  const Range right = range_of(second);
  return Polynomial::of(intern({.op = Op::choice,
                                .arguments = {Polynomial::of(condition), first, second},
                                .range = {std::min(left.low, right.low), std::max(left.high, right.high)}}));
}

Polynomial Terms::wrapped(const Polynomial& value, Range range) {
  if (range.holds(range_of(value))) return value;
  const Integer count = range.high - range.low + 1;
  if (const auto constant = value.constant()) {
    return *constant - count * floor_divide(*constant - range.low, count);
  }
  return Polynomial::of(intern({.op = Op::wrapped, .arguments = {value}, .range = range}));
}

Polynomial Terms::real(RealOp op, bool single, std::vector<Polynomial> arguments, double constant) {
  return Polynomial::of(intern({.op = Op::real,
                                .arguments = std::move(arguments),
                                .tag = std::bit_cast<int64_t>(constant),
                                .real_op = op,
                                .single = single,
                                .has_real = true}));
}

Polynomial Terms::rounded(const Polynomial& real, Range range) {
  return Polynomial::of(intern({.op = Op::rounded, .arguments = {real}, .range = range}));
}

AtomId Terms::at_least_zero(const Polynomial& value) {
  const Range range = range_of(value);
  if (range.low >= 0) return yes;
  if (range.high < 0) return no;
  const Polynomial reduced = value.floored(value.content());
  if (const AtomId id = (reduced + 1).atom(); id != 0 && atoms_[id].op >= Op::at_least_zero) return id;
  if (const AtomId id = (-reduced).atom(); id != 0 && atoms_[id].op >= Op::at_least_zero) return negated(id);
  return intern({.op = Op::at_least_zero, .arguments = {reduced}, .range = truth});
}

AtomId Terms::both(AtomId left, AtomId right) {
  if (left == yes || right == no || left == right) return right;
  if (right == yes || left == no) return left;
  return intern({.op = Op::both, .arguments = {Polynomial::of(left), Polynomial::of(right)}, .range = truth});
}

AtomId Terms::either(AtomId left, AtomId right) {
  if (left == no || right == yes || left == right) return right;
  if (right == no || left == yes) return left;
  return intern(
      {.op = Op::either, .arguments = {Polynomial::of(left), Polynomial::of(right)}, .range = truth});
}

AtomId Terms::all_lanes(AtomId condition, int lanes) {
  if (!atoms_[condition].has_lane) return condition;
  return intern({.op = Op::all_lanes, .arguments = {Polynomial::of(condition), lanes}, .range = truth});
}

AtomId Terms::negated(AtomId condition) {
  if (const auto known = negations_.find(condition); known != negations_.end()) return known->second;
  const Atom& atom = atoms_[condition];
  const auto part = [&](size_t index) { return negated(atom.arguments[index].atom()); };
  AtomId opposite = 0;
  if (atom.op == Op::at_least_zero) {
    opposite = at_least_zero(-atom.arguments[0] - 1);
  } else if (atom.op == Op::both || atom.op == Op::either) {
    const AtomId first = part(0);
    opposite = atom.op == Op::both ? either(first, part(1)) : both(first, part(1));
  } else if (atom.op == Op::negation) {
    opposite = atom.arguments[0].atom();
  } else {
    opposite = intern({.op = Op::negation, .arguments = {Polynomial::of(condition)}, .range = truth});
  }
  return negations_[condition] = opposite;
}

Polynomial Terms::value_of(AtomId condition) {
  return condition == yes ? 1 : condition == no ? 0 : Polynomial::of(condition);
}

Range Terms::range_of(const Polynomial& value) const {
  if (const auto constant = value.constant()) return loosened(*constant, *constant);
  Integer low = 0;
  Integer high = 0;
  bool has_low = true;
  bool has_high = true;
  for (const Polynomial::Term& term : value.terms()) {
    Range range = loosened(term.coefficient, term.coefficient);
    for (const AtomId factor : term.factors) {
      if (factor != 0) range = product_range(range, atoms_[factor].range);
    }
    has_low = has_low && range.low > -Range::endless;
    has_high = has_high && range.high < Range::endless;
    low += range.low;
    high += range.high;
  }
  return loosened(has_low ? low : -Range::endless, has_high ? high : Range::endless);
}

Atom Terms::summary(const Polynomial& value) const {
  Atom whole;
  for (const Polynomial::Term& term : value.terms()) {
    for (const AtomId factor : term.factors) {
      if (factor == 0) break;
      const Atom& part = atoms_[factor];
      whole.level = std::max(whole.level, part.level);
      whole.depth = std::max(whole.depth, part.depth);
      whole.has_data = whole.has_data || part.has_data;
      whole.has_real = whole.has_real || part.has_real;
      whole.has_lane = whole.has_lane || part.has_lane;
    }
  }
  return whole;
}

AtomId Terms::top(const Polynomial& value) const {
  std::pair<AtomId, AtomId> best;
  for (const Polynomial::Term& term : value.terms()) {
    for (const AtomId factor : term.factors) {
      if (factor == 0) break;
      best = std::max(best, {atoms_[factor].level, factor});
    }
  }
  return best.second;
}

Polynomial Terms::substitute(const Polynomial& value, Replacements& replacements, const Settle& settle) {
  const auto replaced = [&](AtomId id) {
    if (const auto found = replacements.find(id); found != replacements.end()) return found->second;
    Atom atom = atoms_[id];
    Replacements without_lane;
    if (atom.op == Op::all_lanes) {
      std::ranges::copy_if(replacements, std::inserter(without_lane, without_lane.end()),
                           [&](const auto& entry) { return !atoms_[entry.first].has_lane; });
    }
    for (Polynomial& argument : atom.arguments) {
      argument = substitute(argument, atom.op == Op::all_lanes ? without_lane : replacements, settle);
    }
    const bool is_same = atom.arguments == atoms_[id].arguments;
    return replacements[id] = is_same ? Polynomial::of(id) : rebuild(std::move(atom), settle);
  };
  Polynomial result;
  for (const Polynomial::Term& term : value.terms()) {
    Polynomial product = term.coefficient;
    for (const AtomId factor : term.factors) {
      if (factor != 0) product = product * replaced(factor);
    }
    result = result + product;
  }
  return result;
}

Polynomial Terms::rebuild(Atom atom, const Settle& settle) {
  const std::vector<Polynomial>& parts = atom.arguments;
  const auto condition = [&](size_t index) { return is_true(parts[index]); };
  switch (atom.op) {
    case Op::quotient:
      return quotient(parts[0], parts[1]);
    case Op::remainder:
      return remainder(parts[0], parts[1]);
    case Op::minimum:
    case Op::maximum:
      return extreme(atom.op, parts[0], parts[1]);
    case Op::choice:
      return choice(condition(0), parts[1], parts[2]);
    case Op::wrapped:
      return wrapped(parts[0], atom.range);
    case Op::at_least_zero:
      return value_of(settle ? settle(at_least_zero(parts[0])) : at_least_zero(parts[0]));
    case Op::both:
      return value_of(both(condition(0), condition(1)));
    case Op::either:
      return value_of(either(condition(0), condition(1)));
    case Op::all_lanes:
      return value_of(all_lanes(condition(0), static_cast<int>(*parts[1].constant())));
    case Op::negation:
      return value_of(negated(condition(0)));
    default:
      atom.level = 0;
      atom.has_lane = false;
      return Polynomial::of(intern(std::move(atom)));
  }
}

}  // namespace assay::prove
