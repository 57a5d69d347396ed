#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "harness/base/files.hpp"
#include "harness/base/places.hpp"
#include "harness/base/text.hpp"
#include "harness/prove/prove.hpp"
#include "harness/prove/solver.hpp"
#include "tests/unit/drawing.hpp"

namespace assay::prove {
namespace {

/// A term, and its value by plain arithmetic at each point of a grid over two sizes and a variable.
struct DrawnTerm {
  Polynomial term;
  std::vector<Integer> values;
};

constexpr int grid_side = 7;
constexpr size_t grid_points = size_t{grid_side} * grid_side * grid_side;

DrawnTerm draw_term(Terms& terms, const std::vector<DrawnTerm>& leaves, int depth) {
  if (depth == 0 || below(4) == 0) {
    const auto constant = static_cast<Integer>(below(9)) - 3;
    return below(3) > 0 ? leaves[below(leaves.size())]
                        : DrawnTerm{constant, std::vector(grid_points, constant)};
  }
  const size_t operation = below(8);
  const DrawnTerm left = draw_term(terms, leaves, depth - 1);
  // The first two leaves are positive, and so can divide.
  const auto divisor = static_cast<Integer>(below(4)) + 2;
  const DrawnTerm right = operation < 6   ? draw_term(terms, leaves, depth - 1)
                          : below(2) == 0 ? leaves[below(2)]
                                          : DrawnTerm{divisor, std::vector(grid_points, divisor)};
  const Polynomial &first = left.term, &second = right.term;
  DrawnTerm whole{operation == 0   ? first + second
                  : operation == 1 ? first - second
                  : operation == 2 ? first * second
                  : operation == 3 ? terms.extreme(Op::minimum, first, second)
                  : operation == 4 ? terms.extreme(Op::maximum, first, second)
                  : operation == 5 ? terms.choice(terms.at_least_zero(first), second, first)
                  : operation == 6 ? terms.quotient(first, second)
                                   : terms.remainder(first, second),
                  {}};
  for (size_t i = 0; i < grid_points; ++i) {
    const Integer a = left.values[i];
    const Integer b = right.values[i];
    const Integer rest = operation < 6 ? 0 : (a % b + b) % b;
    whole.values.push_back(std::array{a + b, a - b, a * b, std::min(a, b), std::max(a, b), a >= 0 ? b : a,
                                      operation < 6 ? 0 : (a - rest) / b, rest}
                               .at(operation));
  }
  return whole;
}

/// Draws facts and goals, and holds what `shows` claims against every point of the grid.
void expect_sound(int goals, const std::function<bool(Terms&, const Facts&, const Polynomial&)>& shows) {
  int shown = 0;
  EXPECT_TRUE(rc::check([&] {
    Terms terms;
    std::vector<DrawnTerm> leaves;
    for (size_t stride = 1; stride < grid_points; stride *= grid_side) {
      const Integer least = leaves.size() < 2 ? 1 : 0;
      const AtomId atom = terms.fresh(least == 1 ? Op::size : Op::variable, {least, Range::endless});
      DrawnTerm& leaf = leaves.emplace_back(DrawnTerm{Polynomial::of(atom), {}});
      for (size_t i = 0; i < grid_points; ++i)
        leaf.values.push_back(least + static_cast<Integer>(i / stride % grid_side));
    }
    const std::array given{draw_term(terms, leaves, 2), draw_term(terms, leaves, 2)};
    const Facts facts{{terms.at_least_zero(given[0].term - leaves[2].term)},
                      {terms.at_least_zero(given[1].term)}};
    for (int goal = 0; goal < goals; ++goal) {
      const DrawnTerm claim = draw_term(terms, leaves, 3);
      if (!shows(terms, facts, claim.term)) continue;
      ++shown;
      for (size_t i = 0; i < grid_points; ++i) {
        const bool holds =
            claim.values[i] >= 0 || given[0].values[i] < leaves[2].values[i] || given[1].values[i] < 0;
        RC_ASSERT(holds);
      }
    }
  }));
  EXPECT_GT(shown, 0);
}

TEST(ProveProperty, CheapReasoningClaimsOnlyWhatHolds) {
  expect_sound(20, [](Terms& terms, const Facts& facts, const Polynomial& goal) {
    return Inequalities(terms, facts).at_least_zero(goal);
  });
}

TEST(ProveProperty, TheSolverClaimsOnlyWhatHolds) {
  expect_sound(1, [](Terms& terms, const Facts& facts, const Polynomial& goal) {
    return Solver(terms).solve(facts, terms.at_least_zero(-goal - 1)).outcome ==
           Solver::Answer::Outcome::impossible;
  });
}

TEST(ProveProperty, AcceptsRealCodeAndFactsWithPiecesMoved) {
  static const std::vector<std::string> names{"proofs/safe_lookup", "proofs/unsafe_positions_in_tens",
                                              "proofs/put_then_mirror", "check/cuda/layer_norm"};
  EXPECT_TRUE(rc::check([] {
    const fs::path stem = project_folder() / "tests/data" / names[below(names.size())];
    std::string code = read_file(stem.string() + ".py");
    std::string facts = read_file(project_folder() / "tests/data/proofs/put_then_mirror.facts");
    for (size_t i = below(6); i > 0; --i) {
      std::string& text = below(5) == 0 ? facts : code;
      const std::string piece = text.substr(below(text.size()), below(12));
      text.replace(below(text.size()), below(12), piece);
    }
    for (const auto& [proof, experiment] : prove_graph(code, facts)) {
      RC_ASSERT(proof.line >= 1 && proof.line <= std::ssize(split_lines(code)));
      RC_ASSERT((proof.outcome == ProofOutcome::proved) == proof.reason.empty());
    }
  }));
}

}  // namespace
}  // namespace assay::prove
