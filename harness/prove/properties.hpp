#pragma once

#include <set>

#include "harness/model/proof.hpp"
#include "harness/prove/solver.hpp"

// Each property is tried by cheap reasoning, then refuted by samples if it can be, and then left to Z3.
namespace assay::prove {

/// What is known of one property in one call.
struct Judgement {
  ProofOutcome outcome = ProofOutcome::proved;
  std::string reason;
  int line = 0;
  std::set<std::string> assumptions;

  // Of a refutation:
  Sizes sizes;
  Integer fill = 0;
  int storage = -1;
  Integer element = 0;
  std::vector<const Call*> calls;         ///< those that must be run to see it
  std::shared_ptr<const Iteration> loop;  ///< of a race

  static Judgement unknown(std::string reason, int line) {
    return {ProofOutcome::unknown, std::move(reason), line};
  }
  static Judgement refuted(std::string reason, int line, const Sample& sample) {
    return {.outcome = ProofOutcome::refuted,
            .reason = std::move(reason),
            .line = line,
            .sizes = sample.sizes(),
            .fill = sample.fill()};
  }
};

Judgement judge_bounds(GraphModel& model, Solver& solver, const Call& call);

/// An address that is in bounds fits its type.
Judgement judge_overflow(GraphModel& model, Solver& solver, const Call& call, bool is_in_bounds);

Judgement judge_races(GraphModel& model, Solver& solver, const Call& call);

/// For each of the model's calls, since several may fill one buffer.
std::vector<Judgement> judge_coverage(GraphModel& model);

/// The sample that Z3's answer describes, with its variables set.
Sample sample_of(const GraphModel& model, const Solver::Answer& answer,
                 std::span<const Iterations* const> loops, int64_t& budget);

/// Why a question about these terms was left open.
std::string why_undecided(const Terms& terms, const Polynomial& address, const Facts& facts);

}  // namespace assay::prove
