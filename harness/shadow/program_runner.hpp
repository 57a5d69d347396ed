#pragma once

#include "harness/execute/executor.hpp"

namespace assay {

/// Whether a test belongs to a script or to pytest, and so is run by `ProgramRunner` and by no executor.
bool runs_as_program(const Test& test);

/// Takes the attempts of such tests out of the list, as a batch for each file and toolchain.
std::vector<Batch> take_program_batches(std::vector<Attempt>& attempts);

/// Runs a script, or pytest on a file, in a new Python that checks its own compiled calls.
///
/// One run serves all the tests of the file. There are further ones only after a failure: for the tests that
/// a death kept from running, and in eager, to learn whether compiling is to blame.
class ProgramRunner {
 public:
  ProgramRunner(const Plan& plan, ForkServer& server, Builder& builder);

  /// Several threads may call it at once.
  void run(const Batch& batch, const BatchListener& listener) const;

 private:
  const Plan& plan_;
  Builder& builder_;
  ProgramPython python_;
};

}  // namespace assay
