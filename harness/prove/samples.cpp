#include "harness/prove/samples.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

namespace assay::prove {
namespace {

/// How many iterations one search may evaluate, and then as many to make its sizes smaller.
constexpr int64_t search_budget = 60'000;

double to_real(Integer bits) { return std::bit_cast<double>(static_cast<int64_t>(bits)); }

/// Steps above a symbol's least value: around each vector width, and a few that are prime to all.
constexpr std::array size_steps{0, 1, 2, 3, 5, 6, 7, 9, 11, 14, 15, 17, 31, 35};

Integer least_of(const GraphModel& model, size_t symbol) {
  const Range range = model.terms[model.symbols[symbol].atom].range;
  return std::clamp<Integer>(1, range.low, range.high);
}

std::vector<Sizes> candidate_sizes(const GraphModel& model) {
  const size_t count = model.symbols.size();
  Sizes least(count);
  Sizes examples(count);
  for (size_t i = 0; i < count; ++i) {
    least[i] = least_of(model, i);
    examples[i] = model.symbols[i].example.value_or(least[i] + 3);
  }
  std::set<Sizes> found{examples};
  for (const int step : size_steps) {
    Sizes all = least;
    for (size_t i = 0; i < count; ++i) {
      all[i] += step;
      for (Sizes one : {least, examples}) {
        one[i] = least[i] + step;
        found.insert(one);
        one[i] = examples[i] + step;
        if (step < 4) found.insert(one);
      }
    }
    found.insert(all);
  }
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): outcomes must repeat
  for (int i = 0; i < 40; ++i) {
    Sizes mixed = least;
    for (Integer& size : mixed) size += size_steps.at(random() % (i < 30 ? 8 : size_steps.size()));
    found.insert(mixed);
  }
  std::vector<Sizes> sorted(found.begin(), found.end());
  std::ranges::stable_sort(sorted, {}, [](const Sizes& sizes) {
    return std::accumulate(sizes.begin(), sizes.end(), 1.0, [](double product, Integer size) {
      return product * (std::abs(static_cast<double>(size)) + 1);
    });
  });
  return sorted;
}

}  // namespace

Sample::Sample(const GraphModel& model, Sizes sizes, Integer fill, int64_t& budget)
    : terms_(model.terms), sizes_(std::move(sizes)), fill_(fill), budget_(budget) {
  for (size_t i = 0; i < sizes_.size(); ++i) slots_[model.symbols[i].atom].value = sizes_[i];
}

void Sample::set(AtomId variable, std::optional<Integer> value) {
  slots_[variable].value = value;
  ++clock_;
}

std::optional<Integer> Sample::value(const Polynomial& polynomial) {
  Integer sum = 0;
  for (const Polynomial::Term& term : polynomial.terms()) {
    Integer product = term.coefficient;
    for (const AtomId factor : term.factors) {
      if (factor == 0) break;
      const auto each = value_of(factor);
      if (!each || __builtin_mul_overflow(product, *each, &product)) return {};
    }
    if (__builtin_add_overflow(sum, product, &sum)) return {};
  }
  return sum;
}

std::optional<bool> Sample::holds(AtomId condition) {
  const auto truth = value_of(condition);
  return truth ? std::optional(*truth != 0) : std::nullopt;
}

std::optional<Integer> Sample::value_of(AtomId id) {
  const Atom& atom = terms_[id];
  Slot& slot = slots_[id];
  if (atom.op == Op::size || atom.op == Op::variable) return slot.value;
  const bool is_constant = atom.level == 0 && !atom.has_lane;
  if (slot.stamp != clock_ && (!is_constant || slot.stamp == 0)) {
    slot.value = compute(atom);
    slot.stamp = clock_;
  }
  return slot.value;
}

std::optional<Integer> Sample::compute(const Atom& atom) {
  const auto part = [&](size_t index) { return value(atom.arguments[index]); };
  if (atom.op == Op::opaque) return {};
  if (atom.op == Op::input) return atom.range.holds({fill_, fill_}) ? std::optional(fill_) : std::nullopt;
  if (atom.op == Op::real) return compute_real(atom);
  if (atom.op == Op::all_lanes) {
    std::optional<Integer> all = 1;
    for (Integer lane = 0; lane < *part(1) && all != 0; ++lane) {
      set(Terms::lane, lane);
      if (const auto each = part(0); each != 1) all = each;
    }
    return all;
  }
  const auto first = part(0);
  if (atom.op == Op::both || atom.op == Op::either) {
    const Integer decisive = atom.op == Op::either ? 1 : 0;
    if (first == decisive) return first;
    const auto second = part(1);
    return first || second == decisive ? second : std::nullopt;
  }
  if (!first) return {};
  switch (atom.op) {
    case Op::at_least_zero:
      return *first >= 0 ? 1 : 0;
    case Op::negation:
      return 1 - *first;
    case Op::choice:
      return part(*first != 0 ? 1 : 2);
    case Op::wrapped: {
      const Integer count = atom.range.high - atom.range.low + 1;
      return *first - count * floor_divide(*first - atom.range.low, count);
    }
    case Op::rounded: {
      const double real = to_real(*first);
      if (!(std::abs(real) < 1e18)) return {};
      const auto whole = static_cast<Integer>(real);
      return atom.range.holds({whole, whole}) ? std::optional(whole) : std::nullopt;
    }
    default:
      break;
  }
  const auto second = part(1);
  if (!second) return {};
  if (atom.op == Op::minimum) return std::min(*first, *second);
  if (atom.op == Op::maximum) return std::max(*first, *second);
  if (*second == 0) return {};
  const Integer quotient = floor_divide(*first, *second);
  return atom.op == Op::quotient ? quotient : *first - quotient * *second;
}

std::optional<Integer> Sample::compute_real(const Atom& atom) {
  std::array<double, 2> parts{};
  for (size_t i = 0; i < atom.arguments.size(); ++i) {
    const auto part = value(atom.arguments[i]);
    if (!part) return {};
    parts.at(i) = atom.real_op == RealOp::of_integer ? static_cast<double>(*part) : to_real(*part);
  }
  const auto [first, second] = parts;
  double result = first;
  switch (atom.real_op) {
    case RealOp::constant:
      return atom.tag;
    case RealOp::of_integer:
    case RealOp::narrow:
      break;
    case RealOp::add:
      result = first + second;
      break;
    case RealOp::subtract:
      result = first - second;
      break;
    case RealOp::multiply:
      result = first * second;
      break;
    case RealOp::divide:
      result = first / second;
      break;
    case RealOp::minimum:
      result = std::min(first, second);
      break;
    case RealOp::maximum:
      result = std::max(first, second);
      break;
    case RealOp::floor:
      result = std::floor(first);
      break;
    case RealOp::ceil:
      result = std::ceil(first);
      break;
    case RealOp::less:
      result = first < second ? 1 : 0;
      break;
    case RealOp::equal:
      result = first == second ? 1 : 0;
      break;
  }
  // For these operations, rounding twice gives what float32 would.
  return std::bit_cast<int64_t>(atom.single ? static_cast<double>(static_cast<float>(result)) : result);
}

std::optional<bool> Sample::reaches(std::span<const Fact> facts) {
  std::optional<bool> all = true;
  for (const Fact& fact : facts) {
    if (fact.origin == Fact::Origin::derived) continue;
    const auto each = holds(fact.condition);
    if (each == false) return false;
    if (!each && fact.origin != Fact::Origin::check) all.reset();
  }
  return all;
}

bool Sample::enumerate(const Access& access, const std::function<bool()>& visit) {
  const Iterations& loops = access.loops;
  // Each fact is tested as soon as its variables are set.
  std::vector<Facts> tests(loops.size() + 1);
  for (const Fact& fact : access.facts) {
    const auto inner =
        std::ranges::upper_bound(loops, terms_[fact.condition].level, {}, &Iteration::variable);
    if (fact.origin != Fact::Origin::derived) tests[inner - loops.begin()].push_back(fact);
  }
  bool is_complete = true;
  const std::function<bool(size_t)> descend = [&](size_t depth) {
    if (--budget_ < 0) return true;
    const auto reached = reaches(tests[depth]);
    is_complete = is_complete && reached.has_value();
    if (reached != true) return false;
    if (depth == loops.size()) return visit();
    const auto count = value(loops[depth]->count);
    is_complete = is_complete && count.has_value();
    for (Integer i = count.value_or(0); i-- > 0;) {
      set(loops[depth]->variable, i);
      if (descend(depth + 1)) return true;
    }
    return false;
  };
  return !descend(0) && is_complete;
}

bool search_sizes(const GraphModel& model, const Facts& guards, bool varies_fill,
                  const std::function<bool(Sample&)>& refutes) {
  int64_t budget = search_budget;
  const auto fails = [&](const Sizes& sizes) {
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (!model.terms[model.symbols[i].atom].range.holds({sizes[i], sizes[i]})) return false;
    }
    std::set<Integer> fills{0};
    for (size_t i = 0; varies_fill && i <= sizes.size(); ++i) {
      const Integer size = i < sizes.size() ? sizes[i] : 0;
      fills.insert({size - 1, size, 1});
    }
    for (const Integer fill : fills) {
      Sample sample(model, sizes, fill, budget);
      if (sample.reaches(guards) != true) return false;
      if (refutes(sample)) return true;
    }
    return false;
  };
  for (Sizes sizes : candidate_sizes(model)) {
    if (budget < 0) return false;
    const int64_t before = budget;
    if (!fails(sizes)) continue;
    const int64_t cost = before - budget;
    budget = search_budget;
    for (size_t i = 0; i < sizes.size(); ++i) {
      Sizes smaller = sizes;
      smaller[i] = least_of(model, i);
      for (int tries = 0; smaller[i] < sizes[i] && tries < 200 && budget > 0; ++tries, ++smaller[i]) {
        if (fails(smaller)) sizes = smaller;
      }
    }
    budget = cost + search_budget;
    return fails(sizes);
  }
  return false;
}

}  // namespace assay::prove
