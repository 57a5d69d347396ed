#pragma once

#include <memory>

#include "harness/prove/samples.hpp"

namespace assay::prove {

/// Z3, over the integers. It is limited by its resource count and never by time, so outcomes repeat.
class Solver {
 public:
  struct Answer {
    enum class Outcome { impossible, possible, unknown };

    Outcome outcome = Outcome::unknown;
    std::map<AtomId, Integer>
        values;  ///< if possible: of sizes, variables and inputs, with the sizes made small
  };

  explicit Solver(const Terms& terms);
  ~Solver();

  /// Whether the facts and the condition can hold together.
  Answer solve(std::span<const Fact> facts, AtomId condition);

  size_t queries() const { return queries_; }

 private:
  struct Context;

  const Terms& terms_;
  std::unique_ptr<Context> context_;  ///< made at the first query, since most graphs need none
  size_t queries_ = 0;
};

}  // namespace assay::prove
