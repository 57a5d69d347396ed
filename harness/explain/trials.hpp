#pragma once

#include "harness/reduce/fuzz_session.hpp"

namespace assay {

/// The plain compilers of this machine that can build the code of `toolchain`, and are not its own.
std::vector<Toolchain> peers_of(const Toolchain& toolchain);

/// Runs a failing test again and again, each time in a new worker, until Python has its explanation.
/// harness/python/assay/explain/search.py picks the trials. `plan` is that of the failing result, with one
/// toolchain; `question` need not name that toolchain, its peers or a folder.
Explanation run_trials(const Test& test, request::BeginExplaining question, const Plan& plan,
                       ForkServer& server, const std::function<void(std::string)>& on_status);

}  // namespace assay
