#pragma once

#include "harness/reduce/failure_signature.hpp"
#include "harness/reduce/fuzz_session.hpp"

namespace assay {

/// A program that fails, and how.
struct FailingProgram {
  StoredProgram program;
  Outcome outcome;
  FailureSignature signature;

  const Finding& finding() const { return *signature.in(outcome.result); }
  const Toolchain& toolchain() const { return *outcome.toolchain; }
};

/// The first of the programs that shows the failure signature. They are run one after another.
std::optional<FailingProgram> first_with(const FailureSignature& signature,
                                         std::span<const StoredProgram> programs, const Toolchain& toolchain,
                                         FuzzSession& session);

/// Takes each move that keeps the failure signature, and returns whether there was one. The number of jobs
/// has no bearing on the outcome, unless the deadline passes.
bool shrink(FailingProgram& failing, ShrinkStep step, FuzzSession& session,
            Clock::time_point deadline = Clock::time_point::max());

}  // namespace assay
