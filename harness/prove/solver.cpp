#include "harness/prove/solver.hpp"

#include <fmt/format.h>
#include <z3++.h>

namespace assay::prove {
namespace {

constexpr unsigned resource_limit = 60'000;

/// Gives each atom an integer of Z3's, and tells the solver what defines it.
class Encoding {
 public:
  Encoding(const Terms& terms, z3::solver& solver) : terms_(terms), solver_(solver), context_(solver.ctx()) {}

  const std::map<AtomId, z3::expr>& integers() const { return integers_; }

  z3::expr condition(AtomId id) {
    if (const auto known = conditions_.find(id); known != conditions_.end()) return known->second;
    const Atom& atom = terms_[id];
    const auto part = [&](size_t index) { return condition(atom.arguments[index].atom()); };
    z3::expr result(context_);
    if (atom.op == Op::at_least_zero) {
      result = integer(atom.arguments[0]) >= 0;
    } else if (atom.op == Op::both || atom.op == Op::either) {
      const z3::expr first = part(0);
      result = atom.op == Op::both ? first && part(1) : first || part(1);
    } else {
      result = atom.op == Op::negation
                   ? !part(0)
                   : context_.constant(context_.int_symbol(static_cast<int>(id)), context_.bool_sort());
    }
    return conditions_.emplace(id, result).first->second;
  }

 private:
  z3::expr number(Integer value) { return context_.int_val(fmt::format("{}", value).c_str()); }
  z3::expr unknown(const char* prefix, AtomId id) {
    return context_.int_const(fmt::format("{}{}", prefix, id).c_str());
  }

  z3::expr integer(const Polynomial& polynomial) {
    z3::expr sum = number(0);
    for (const Polynomial::Term& term : polynomial.terms()) {
      z3::expr product = number(term.coefficient);
      for (const AtomId factor : term.factors) {
        if (factor != 0) product = product * integer(factor);
      }
      sum = sum + product;
    }
    return sum;
  }

  z3::expr integer(AtomId id) {
    if (const auto known = integers_.find(id); known != integers_.end()) return known->second;
    const Atom& atom = terms_[id];
    const z3::expr self = unknown("a", id);
    integers_.emplace(id, self);
    if (atom.range.low > -Range::endless) solver_.add(self >= number(atom.range.low));
    // A variable is bounded by its loop, and limits near 2^63 only slow the solver.
    const bool is_bounded =
        atom.has_data ? atom.range.high < Range::endless : atom.range.high <= Integer{1} << 32;
    if (is_bounded) solver_.add(self <= number(atom.range.high));
    define(id, self);
    return self;
  }

  void define(AtomId id, const z3::expr& self) {
    const Atom& atom = terms_[id];
    if (atom.op >= Op::at_least_zero) {
      solver_.add((self == 1) == condition(id));
    } else if (atom.op == Op::choice) {
      const z3::expr first = integer(atom.arguments[1]);
      const z3::expr second = integer(atom.arguments[2]);
      solver_.add(self == z3::ite(condition(atom.arguments[0].atom()), first, second));
    } else if (atom.op == Op::wrapped) {
      solver_.add(self == integer(atom.arguments[0]) -
                              number(atom.range.high - atom.range.low + 1) * unknown("w", id));
      solver_.add(self <= number(atom.range.high));
    } else if (atom.op >= Op::quotient && atom.op <= Op::maximum) {
      const z3::expr first = integer(atom.arguments[0]);
      const z3::expr second = integer(atom.arguments[1]);
      if (atom.op == Op::minimum || atom.op == Op::maximum) {
        solver_.add(self ==
                    z3::ite(atom.op == Op::minimum ? first <= second : first >= second, first, second));
        return;
      }
      const auto [pair, is_new] = divisions_.try_emplace(atom.arguments, id);
      const z3::expr quotient = unknown("q", pair->second);
      const z3::expr rest = first - second * quotient;
      if (is_new) {
        solver_.add(z3::implies(second > 0, rest >= 0 && rest < second) &&
                    z3::implies(second < 0, rest <= 0 && rest > second));
      }
      solver_.add(z3::implies(second != 0, self == (atom.op == Op::quotient ? quotient : rest)));
    }
  }

  const Terms& terms_;
  z3::solver& solver_;
  z3::context& context_;
  std::map<AtomId, z3::expr> integers_;
  std::map<AtomId, z3::expr> conditions_;
  std::map<std::vector<Polynomial>, AtomId> divisions_;
};

}  // namespace

struct Solver::Context {
  z3::context z3;
};

Solver::Solver(const Terms& terms) : terms_(terms) {}
Solver::~Solver() = default;

Solver::Answer Solver::solve(std::span<const Fact> facts, AtomId condition) try {
  ++queries_;
  if (!context_) context_ = std::make_unique<Context>();
  z3::solver solver(context_->z3, z3::solver::simple());
  z3::params parameters(context_->z3);
  parameters.set("rlimit", resource_limit);
  // The complete procedure for nonlinear arithmetic does not heed the limit.
  parameters.set("arith.nl.nra", false);
  solver.set(parameters);
  Encoding encoding(terms_, solver);
  for (const Fact& fact : facts) solver.add(encoding.condition(fact.condition));
  solver.add(encoding.condition(condition));
  z3::check_result result = solver.check();
  if (result != z3::sat)
    return {result == z3::unsat ? Answer::Outcome::impossible : Answer::Outcome::unknown, {}};

  Answer answer{Answer::Outcome::possible, {}};
  for (int round = 0; round < 12 && result == z3::sat; ++round) {
    const z3::model model = solver.get_model();
    int64_t largest = 0;
    answer.values.clear();
    for (const auto& [id, integer] : encoding.integers()) {
      int64_t value = 0;
      if (!model.eval(integer, true).is_numeral_i64(value)) continue;
      answer.values[id] = value;
      if (terms_[id].op == Op::size) largest = std::max(largest, value);
    }
    if (largest < 4) break;
    for (const auto& [id, integer] : encoding.integers()) {
      if (terms_[id].op == Op::size) solver.add(integer <= context_->z3.int_val(largest / 2));
    }
    result = solver.check();
  }
  return answer;
} catch (const z3::exception&) {
  return {};
}

}  // namespace assay::prove
