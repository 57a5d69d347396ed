#pragma once

#include "harness/reduce/failure_signature.hpp"
#include "harness/reduce/fuzz_session.hpp"

namespace assay {

/// A program that fails, and how.
struct FailingProgram {
  StoredProgram program;
  Outcome outcome;
  FailureSignature signature;
  Depth depth = Depth::all;  ///< at which it is tried

  const Finding& finding() const { return *signature.in(outcome.result); }
  const Toolchain& toolchain() const { return *outcome.toolchain; }
};

/// The first of the programs that shows the failure signature. They are run one after another.
std::optional<FailingProgram> first_with(const FailureSignature& signature,
                                         std::span<const StoredProgram> programs, const Toolchain& toolchain,
                                         FuzzSession& session);

struct ShrinkLimits {
  Clock::time_point deadline = Clock::time_point::max();
  size_t tries = SIZE_MAX;  ///< for each program
};

/// Takes each move that keeps the failure signature, and returns whether there was one. The programs shrink
/// side by side, and their candidates share the jobs and the starts of the compiler. The number of jobs has
/// no bearing on the outcome, unless a limit is reached.
bool shrink(std::span<FailingProgram> programs, ShrinkStep step, FuzzSession& session,
            const ShrinkLimits& limits = {});

/// Gives each program the least depth at which it fails so, where shrinking it is cheapest.
void lower_depths(std::span<FailingProgram> programs, FuzzSession& session);

/// The outcome of each test on the toolchain that it is paired with.
std::vector<Outcome> run_each(std::span<const std::pair<Test, const Toolchain*>> tries, FuzzSession& session);

}  // namespace assay
