#pragma once

#include <span>

#include "harness/prove/terms.hpp"

namespace assay::prove {

/// A condition that holds at some point of a kernel.
struct Fact {
  enum class Origin {
    graph,    ///< a guard, or an assertion of the wrapper
    control,  ///< of a loop, a branch or a mask
    check,    ///< the kernel stops unless it holds
    derived,  ///< follows from the facts before it
  };

  AtomId condition = 0;
  Origin origin = Origin::control;
};
using Facts = std::vector<Fact>;

/// The cheap reasoning that is tried before Z3. It shows that a polynomial is at least 0 by replacing its
/// innermost unknown with a bound, until a constant remains. `false` only means that it found no proof.
class Inequalities {
 public:
  Inequalities(Terms& terms, std::span<const Fact> facts);

  void assume(AtomId condition);
  void assume_at_least_zero(const Polynomial& value) { assume(terms_.at_least_zero(value)); }

  bool at_least_zero(const Polynomial& value);
  bool holds(AtomId condition);

 private:
  bool prove(const Polynomial& goal);
  bool prove_by_bounds(const Polynomial& goal, AtomId atom, const Polynomial& factor, int sign);
  bool prove_by_cases(const Polynomial& goal, AtomId atom, const Polynomial& factor);

  /// Polynomials that are at least 0, in which `atom` has that sign.
  std::vector<Polynomial> known_bounds(AtomId atom, int sign);
  std::vector<Polynomial> defining_bounds(AtomId atom, int sign);

  /// An upper bound in terms of sizes alone.
  std::optional<Polynomial> largest(Polynomial value);

  Terms& terms_;
  std::vector<AtomId> conditions_;
  int steps_ = 0;
  int depth_ = 0;
  int nesting_ = 0;
};

}  // namespace assay::prove
