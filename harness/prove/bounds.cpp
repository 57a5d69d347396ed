#include <fmt/format.h>

#include <algorithm>

#include "harness/prove/properties.hpp"

namespace assay::prove {
namespace {

/// A kernel whose indices are beyond Z3 would else use up its limit at each of them.
constexpr int undecided_limit = 2;

/// An index may be this many times its buffer's extent, which is below 2^48, and fit 64 bits.
constexpr Integer extent_margin = 1 << 14;

bool mentions(const Terms& terms, AtomId id, AtomId wanted, std::set<AtomId>& seen) {
  if (id == wanted) return true;
  if (id < wanted || !seen.insert(id).second) return false;
  return std::ranges::any_of(terms[id].arguments, [&](const Polynomial& part) {
    return std::ranges::any_of(part.atoms(),
                               [&](AtomId each) { return mentions(terms, each, wanted, seen); });
  });
}

/// How many values an index may take that has this stride: its dimension, with those that it runs on into.
std::optional<Polynomial> dimension_of(const Terms& terms, const Layout& layout, const Polynomial& address,
                                       AtomId index) {
  const auto dimension_with = [&](const Polynomial& stride) {
    size_t i = 0;
    while (i < layout.sizes.size() && (layout.strides[i] != stride || layout.sizes[i] == 1)) ++i;
    return i;
  };
  const Polynomial stride = address.coefficient(index);
  std::optional<Polynomial> count;
  for (size_t i = dimension_with(stride), steps = 0; i < layout.sizes.size() && steps < layout.sizes.size();
       ++steps) {
    count = count.value_or(1) * layout.sizes[i];
    const Polynomial next = stride * *count;
    const auto has_next_stride = [&](AtomId other) {
      const auto ratio = address.coefficient(other).divided_by(next);
      return other != index && terms[other].level > 0 && ratio;
    };
    if (std::ranges::any_of(address.atoms(), has_next_stride)) break;
    i = dimension_with(next);
  }
  return count;
}

/// An access, and what must hold of it.
struct Obligation {
  const Access* access = nullptr;
  AtomId goal = Terms::no;
  Facts trusted;             ///< that each index which nothing checks stays in its dimension
  bool is_refutable = true;  ///< false if any data at all could be called a fault
  bool is_proved_by_trust = false;
};

/// An index from data is trusted by itself. One from the sizes cannot be told from the rest of its address.
bool is_promised(const GraphModel& model, const Access& access) {
  return model.promises_indices && !model.terms.summary(access.address).has_data;
}

Obligation obligation_of(GraphModel& model, const Access& access) {
  Terms& terms = model.terms;
  const Storage& storage = model.storages[access.storage];
  const Layout& layout = *storage.layout;
  const Polynomial extent = layout.extent();
  Obligation obligation{&access, terms.both(terms.at_least_zero(access.address),
                                            terms.at_least_zero(extent - 1 - access.address))};
  Polynomial elements = 1;
  for (const Polynomial& size : layout.sizes) elements = elements * size;
  for (const Polynomial& size : layout.sizes) {
    if (elements != extent) obligation.goal = terms.both(obligation.goal, terms.at_least_zero(size - 1));
  }
  obligation.is_refutable = !storage.is_view && !is_promised(model, access);
  for (const AtomId index : access.address.atoms()) {
    const Atom& atom = terms[index];
    if (!atom.has_data && (!atom.has_real || atom.level <= 0)) continue;
    std::set<AtomId> seen;
    const auto is_check = [&](const Fact& fact) {
      return fact.origin == Fact::Origin::check && mentions(terms, fact.condition, index, seen);
    };
    if (std::ranges::any_of(access.facts, is_check)) continue;
    if (const auto count = dimension_of(terms, layout, access.address, index)) {
      const Polynomial value = Polynomial::of(index);
      obligation.trusted.push_back(
          {terms.both(terms.at_least_zero(value), terms.at_least_zero(*count - 1 - value))});
    } else if (atom.has_data) {
      obligation.is_refutable = false;
    }
  }
  return obligation;
}

Facts with_trust(const Obligation& obligation) {
  Facts facts = obligation.access->facts;
  facts.insert(facts.end(), obligation.trusted.begin(), obligation.trusted.end());
  return facts;
}

/// Whether the access is outside its buffer in the iteration that the sample is at.
std::optional<Judgement> violation(const GraphModel& model, const Call& call, const Obligation& obligation,
                                   Sample& sample) {
  const Access& access = *obligation.access;
  if (sample.holds(obligation.goal) != false) return {};
  // Trust covers what the inputs hold, but not what the kernel computes from its sizes.
  for (const Fact& fact : obligation.trusted) {
    if (model.terms[fact.condition].has_data && sample.holds(fact.condition) != true) return {};
  }
  const auto address = sample.value(access.address);
  const auto extent = sample.value(model.storages[access.storage].layout->extent());
  if (!address || !extent) return {};
  Judgement judgement = Judgement::refuted(
      fmt::format("{} element {} of {}, which has {}", access.mode == Access::Mode::read ? "reads" : "writes",
                  *address, access.pointer, *extent),
      access.line, sample);
  judgement.storage = access.storage;
  judgement.element = *address;
  judgement.calls = {&call};
  return judgement;
}

std::string why_not_in_bounds(const GraphModel& model, const Access& access) {
  if (model.storages[access.storage].is_view)
    return fmt::format("{}, which may be a view of more", access.pointer);
  if (is_promised(model, access)) return "an index that the program promises to keep in range";
  return why_undecided(model.terms, access.address, access.facts);
}

}  // namespace

Sample sample_of(const GraphModel& model, const Solver::Answer& answer,
                 std::span<const Iterations* const> loops, int64_t& budget) {
  const auto value_of = [&](AtomId id, Integer otherwise) {
    const auto found = answer.values.find(id);
    return found == answer.values.end() ? otherwise : found->second;
  };
  Sizes sizes;
  for (const Symbol& symbol : model.symbols) {
    const Range range = model.terms[symbol.atom].range;
    sizes.push_back(value_of(symbol.atom, std::clamp<Integer>(1, range.low, range.high)));
  }
  Integer fill = 0;
  for (const auto& [id, value] : answer.values) fill = model.terms[id].op == Op::input ? value : fill;
  Sample sample(model, sizes, fill, budget);
  for (const Iterations* each : loops) {
    for (const auto& loop : *each) sample.set(loop->variable, value_of(loop->variable, 0));
  }
  return sample;
}

std::string why_undecided(const Terms& terms, const Polynomial& address, const Facts& facts) {
  const Atom parts = terms.summary(address);
  if (parts.has_data) return "an index that depends on data";
  const auto is_real = [&](const Fact& fact) {
    return fact.origin == Fact::Origin::control && terms[fact.condition].has_real;
  };
  if (parts.has_real || std::ranges::any_of(facts, is_real))
    return "an index or a limit that is computed in floating point";
  return "arithmetic that is beyond the solver's limit";
}

Judgement judge_bounds(GraphModel& model, Solver& solver, const Call& call) {
  Terms& terms = model.terms;
  Judgement result;
  std::vector<Obligation> open;
  for (const Access& access : call.accesses) {
    if (!model.storages[access.storage].layout) {
      result = Judgement::unknown(fmt::format("{}, whose extent is not known", access.pointer), access.line);
      continue;
    }
    Obligation obligation = obligation_of(model, access);
    if (Inequalities(terms, access.facts).holds(obligation.goal)) continue;
    obligation.is_proved_by_trust = model.trusts_indices && !obligation.trusted.empty() &&
                                    Inequalities(terms, with_trust(obligation)).holds(obligation.goal);
    open.push_back(std::move(obligation));
  }

  std::optional<Judgement> found;
  const auto is_sampled = [&](const Obligation& each) {
    return each.is_refutable && !call.is_triton &&
           !(each.is_proved_by_trust && terms.summary(each.access->address).has_data);
  };
  const auto refutes = [&](Sample& sample) {
    found.reset();
    for (const Obligation& each : open) {
      if (!found && is_sampled(each))
        sample.enumerate(*each.access,
                         [&] { return (found = violation(model, call, each, sample)).has_value(); });
    }
    return found.has_value();
  };
  const bool has_data = std::ranges::any_of(open, [&](const Obligation& each) {
    return terms[each.goal].has_data || std::ranges::any_of(each.access->facts, [&](const Fact& fact) {
             return fact.origin == Fact::Origin::control && terms[fact.condition].has_data;
           });
  });
  if (std::ranges::any_of(open, is_sampled) && search_sizes(model, call.facts, has_data, refutes))
    return *found;

  int undecided = 0;
  for (const Obligation& each : open) {
    const Access& access = *each.access;
    const bool trusts = model.trusts_indices && !each.trusted.empty();
    if (trusts)
      result.assumptions.insert(
          fmt::format("an index into {} that Inductor trusts stays in its dimension", access.pointer));
    if (each.is_proved_by_trust || undecided >= undecided_limit) continue;
    const Solver::Answer answer =
        solver.solve(trusts ? with_trust(each) : access.facts, terms.negated(each.goal));
    if (answer.outcome == Solver::Answer::Outcome::impossible) continue;
    if (answer.outcome == Solver::Answer::Outcome::possible && each.is_refutable) {
      int64_t budget = 0;
      Sample sample = sample_of(model, answer, std::array{&access.loops}, budget);
      if (sample.reaches(access.facts) == true) {
        found = violation(model, call, each, sample);
        if (found) return *found;
      }
    }
    if (undecided++ > 0) continue;
    result = Judgement::unknown(why_not_in_bounds(model, access), access.line);
  }
  return result;
}

Judgement judge_overflow(GraphModel& model, Solver& solver, const Call& call, bool is_in_bounds) {
  Terms& terms = model.terms;
  std::set<Polynomial> extents;
  for (const Call::Argument& argument : call.arguments) {
    if (const auto& layout = argument.view ? model.storages[argument.view->storage].layout : std::nullopt) {
      extents.insert(layout->extent());
      extents.insert(layout->sizes.begin(), layout->sizes.end());
    }
  }
  // What has been shown under fewer facts holds under more.
  std::multimap<std::pair<Polynomial, int>, const Facts*> shown;
  Judgement result;
  for (const Arithmetic& each : call.arithmetic) {
    const Range range = Range::of_type(each.bits, false);
    if ((each.is_address && is_in_bounds) || range.holds(terms.range_of(each.value))) continue;
    const auto [first, last] = shown.equal_range({each.value, each.bits});
    const auto is_prefix = [&](const auto& entry) {
      const Facts& fewer = *entry.second;
      return fewer.size() <= each.facts.size() &&
             std::ranges::equal(fewer, std::span(each.facts).first(fewer.size()), {}, &Fact::condition,
                                &Fact::condition);
    };
    if (std::any_of(first, last, is_prefix)) continue;
    shown.emplace(std::pair(each.value, each.bits), &each.facts);

    Inequalities known(terms, each.facts);
    const auto is_below = [&](const Polynomial& value, Integer limit) {
      if (terms.range_of(value).high <= limit) return true;
      const auto bounds_it = [&](const Polynomial& extent) {
        return known.at_least_zero((extent + 1) * extent_margin - value);
      };
      return (each.bits == 64 && std::any_of(extents.rbegin(), extents.rend(), bounds_it)) ||
             known.at_least_zero(limit - value);
    };
    if (is_below(each.value, range.high) && is_below(-each.value, -range.low)) continue;

    Facts facts = each.facts;
    for (const Polynomial& extent : extents)
      facts.push_back({terms.at_least_zero((Integer{1} << 48) - extent), Fact::Origin::graph});
    const AtomId fits =
        terms.both(terms.at_least_zero(range.high - each.value), terms.at_least_zero(each.value - range.low));
    const Solver::Answer answer = solver.solve(facts, terms.negated(fits));
    if (answer.outcome == Solver::Answer::Outcome::impossible) continue;
    int64_t budget = 0;
    Sample sample = sample_of(model, answer, std::array{&each.loops}, budget);
    if (answer.outcome == Solver::Answer::Outcome::possible && sample.reaches(facts) == true &&
        sample.holds(fits) == false) {
      return Judgement::refuted(fmt::format("{} does not fit {} bits", *sample.value(each.value), each.bits),
                                each.line, sample);
    }
    return Judgement::unknown(why_undecided(terms, each.value, each.facts), each.line);
  }
  return result;
}

}  // namespace assay::prove
