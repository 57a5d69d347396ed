#include <fmt/format.h>

#include <algorithm>

#include "harness/prove/properties.hpp"

namespace assay::prove {
namespace {

/// A write, and an access to the same buffer in a loop around both.
struct Pair {
  const Access* write = nullptr;
  const Access* other = nullptr;
  Iterations shared;  ///< the loops in whose iterations the two must not meet
};

Iterations shared_loops(const Storage& storage, const Access& first, const Access& second) {
  const auto end = std::ranges::mismatch(first.loops, second.loops).in1;
  Iterations shared(first.loops.begin() +
                        std::min<ptrdiff_t>(static_cast<ptrdiff_t>(storage.depth), end - first.loops.begin()),
                    end);
  const auto is_divided = [](const Access& access) {
    return std::ranges::count(access.loops, Iteration::Mode::divided, &Iteration::mode) > 0;
  };
  const bool is_scratch = storage.place == Storage::Place::heap || storage.place == Storage::Place::stack;
  // One thread may reuse its own arrays. An iteration of `omp for` runs on one thread, and a barrier follows.
  const bool by_thread = is_scratch || !is_divided(first) || !is_divided(second);
  std::erase_if(shared, [&](const auto& loop) {
    return loop->mode == Iteration::Mode::threads ? !by_thread
                                                  : is_scratch || loop->mode == Iteration::Mode::lanes;
  });
  return shared;
}

/// The two accesses, each in an iteration of its own.
class Meeting {
 public:
  Meeting(GraphModel& model, const Pair& pair)
      : model_(model), terms_(model.terms), pair_(pair), facts_(pair.write->facts) {
    Terms::Replacements renamed;
    for (const auto& loop : pair.other->loops) {
      const AtomId copy = terms_.fresh(Op::variable, terms_[loop->variable].range);
      renamed[loop->variable] = Polynomial::of(copy);
      copies_[loop->variable] = copy;
    }
    for (const Fact& fact : pair.other->facts) {
      const AtomId copy = terms_.is_true(terms_.substitute(Terms::value_of(fact.condition), renamed));
      if (copy != fact.condition || std::ranges::count(facts_, copy, &Fact::condition) == 0)
        facts_.push_back({copy, fact.origin});
    }
    distance_ = terms_.substitute(pair.other->address, renamed) - pair.write->address;
  }

  /// Shows that equal addresses mean equal iterations, digit by digit from the largest stride.
  bool is_excluded() {
    const std::vector<Digit> digits = digits_of();
    Inequalities known(terms_, facts_);
    const auto differs = [&](Inequalities& under, int sign) {
      return under.at_least_zero(distance_ * sign - 1) || under.at_least_zero(distance_ * -sign - 1);
    };
    size_t remaining = pair_.shared.size();
    for (const Digit& digit : digits) {
      for (const int sign : {1, -1}) {
        Inequalities apart = known;
        apart.assume_at_least_zero(digit.lead * sign - 1);
        if (differs(apart, sign) || known.at_least_zero(digit.lead * -sign)) continue;
        return differs(known, 1);
      }
      if (digit.is_shared && --remaining == 0) return true;
      known.assume(terms_.is_zero(digit.lead));
    }
    return false;
  }

  Solver::Answer solve(Solver& solver) {
    AtomId differs = Terms::no;
    for (const auto& loop : pair_.shared)
      differs = terms_.either(differs, terms_.is_true(lead_of(loop->variable, loop->variable)));
    return solver.solve(facts_, terms_.both(terms_.is_zero(distance_), differs));
  }

  /// The loop in whose iterations they meet in Z3's answer, if they really do.
  std::shared_ptr<const Iteration> verify(const Solver::Answer& answer, Sample& sample) {
    for (const auto& [original, copy] : copies_)
      sample.set(copy, answer.values.contains(copy) ? answer.values.at(copy) : 0);
    if (sample.reaches(facts_) != true || sample.value(distance_) != 0) return nullptr;
    const auto loop = std::ranges::find_if(pair_.shared, [&](const auto& each) {
      return sample.value(lead_of(each->variable, each->variable)) != 0;
    });
    return loop == pair_.shared.end() ? nullptr : *loop;
  }

 private:
  struct Digit {
    Polynomial lead;  ///< how far the other's variable is ahead of the write's
    Integer stride = 0;
    bool is_shared = false;
  };

  Polynomial lead_of(AtomId of_write, AtomId of_other) const {
    return Polynomial::of(copies_.at(of_other)) - Polynomial::of(of_write);
  }

  std::vector<Digit> digits_of() {
    // The order of the strides is only a guess, for which any large sizes do.
    int64_t budget = 0;
    Sample large(model_, Sizes(model_.symbols.size(), 1001), 0, budget);
    std::vector<Digit> digits;
    for (const auto& first : pair_.write->loops) {
      const Polynomial stride = pair_.write->address.coefficient(first->variable);
      const bool is_shared = std::ranges::count(pair_.shared, first) > 0;
      const auto second = std::ranges::find_if(pair_.other->loops, [&](const auto& each) {
        return is_shared ? each == first
                         : stride != 0 && pair_.other->address.coefficient(each->variable) == stride &&
                               std::ranges::count(pair_.shared, each) == 0;
      });
      const Integer size = large.value(stride).value_or(0);
      if (second != pair_.other->loops.end())
        digits.push_back({lead_of(first->variable, (*second)->variable), std::max(size, -size), is_shared});
    }
    std::ranges::stable_sort(digits, std::greater(), &Digit::stride);
    return digits;
  }

  GraphModel& model_;
  Terms& terms_;
  const Pair& pair_;
  Facts facts_;
  std::map<AtomId, AtomId> copies_;
  Polynomial distance_;
};

Judgement race_of(const Call& call, const Pair& pair, const Sample& sample, Integer element,
                  std::shared_ptr<const Iteration> loop) {
  Judgement judgement = Judgement::refuted(
      fmt::format("{} element {} of {}, which another iteration of line {} writes in line {}",
                  pair.other->mode == Access::Mode::read ? "reads" : "writes", element, pair.other->pointer,
                  loop->line, pair.write->line),
      pair.other->line, sample);
  judgement.storage = pair.write->storage;
  judgement.element = element;
  judgement.calls = {&call};
  judgement.loop = std::move(loop);
  return judgement;
}

std::optional<Judgement> find_race(const Call& call, const Pair& pair, Sample& sample) {
  const auto iteration = [&] {
    std::vector<Integer> values;
    values.reserve(pair.shared.size());
    for (const auto& loop : pair.shared) values.push_back(*sample.value(Polynomial::of(loop->variable)));
    return values;
  };
  std::map<Integer, std::vector<Integer>> writers;
  sample.enumerate(*pair.write, [&] {
    if (const auto address = sample.value(pair.write->address)) writers.try_emplace(*address, iteration());
    return false;
  });
  std::optional<Judgement> found;
  if (writers.empty()) return found;
  sample.enumerate(*pair.other, [&] {
    const auto address = sample.value(pair.other->address);
    const auto writer = address ? writers.find(*address) : writers.end();
    if (writer == writers.end()) return false;
    const size_t loop = std::ranges::mismatch(writer->second, iteration()).in1 - writer->second.begin();
    if (loop < pair.shared.size()) found = race_of(call, pair, sample, *address, pair.shared[loop]);
    return found.has_value();
  });
  return found;
}

}  // namespace

Judgement judge_races(GraphModel& model, Solver& solver, const Call& call) {
  Terms& terms = model.terms;
  Judgement result = call.shared ? Judgement::unknown(call.shared->what(), call.shared->line) : Judgement();
  std::vector<Pair> open;
  for (const Access& write : call.accesses) {
    if (write.mode == Access::Mode::read) continue;
    const Storage& storage = model.storages[write.storage];
    for (const Access& other : call.accesses) {
      const bool may_overlap =
          storage.overlaps >= 0 && storage.overlaps == model.storages[other.storage].overlaps;
      if ((other.storage != write.storage && !may_overlap) ||
          (other.mode != Access::Mode::read && &other < &write) ||
          (write.mode == Access::Mode::atomic && other.mode == Access::Mode::atomic)) {
        continue;
      }
      Pair pair{&write, &other, shared_loops(storage, write, other)};
      if (pair.shared.empty()) continue;
      if (other.storage != write.storage) {
        result = Judgement::unknown(fmt::format("{} and {}, which may overlap", write.pointer, other.pointer),
                                    other.line);
      } else if (Meeting(model, pair).is_excluded()) {
        continue;
      } else if (terms.summary(write.address).has_data || terms.summary(other.address).has_data) {
        // Whether a scatter's indices repeat is its caller's business.
        result = Judgement::unknown("an index that depends on data", other.line);
      } else if (other.mode == Access::Mode::write &&
                 std::ranges::any_of(model.storages, &Storage::is_view)) {
        // Eager does not define their order either.
        result = Judgement::unknown("stores through as_strided, which may overlap", other.line);
      } else {
        open.push_back(std::move(pair));
      }
    }
  }

  std::optional<Judgement> found;
  const auto refutes = [&](Sample& sample) {
    return std::ranges::any_of(
        open, [&](const Pair& pair) { return (found = find_race(call, pair, sample)).has_value(); });
  };
  if (!open.empty() && search_sizes(model, call.facts, false, refutes)) return *found;
  for (const Pair& pair : open) {
    Meeting meeting(model, pair);
    const Solver::Answer answer = meeting.solve(solver);
    if (answer.outcome == Solver::Answer::Outcome::impossible) continue;
    int64_t budget = 0;
    Sample sample = sample_of(model, answer, std::array{&pair.write->loops}, budget);
    if (auto loop =
            answer.outcome == Solver::Answer::Outcome::possible ? meeting.verify(answer, sample) : nullptr) {
      return race_of(call, pair, sample, sample.value(pair.write->address).value_or(0), std::move(loop));
    }
    return Judgement::unknown(why_undecided(terms, pair.other->address, pair.other->facts), pair.other->line);
  }
  return result;
}

}  // namespace assay::prove
