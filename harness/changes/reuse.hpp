#pragma once

#include "harness/changes/changes.hpp"
#include "harness/execute/plan.hpp"
#include "harness/table/expectations.hpp"

namespace assay {

/// The tests that run again, by the reason.
using Reruns = std::map<std::string, std::set<std::string>>;

/// Such a test is settled anew in each run, which costs nothing. `blank` is its `blank_result`.
bool needs_no_worker(const Test& test, const Toolchain& toolchain, const Result& blank,
                     const Expectations& expectations);

/// For --changed: the results of the run in `folder` that hold for the plan, marked as reused. None if none
/// does. What they depend on goes into `next`.
std::optional<Resumed> reuse_from(const fs::path& folder, const Plan& plan, const Expectations& expectations,
                                  Changes& changes, Dependencies& next, Reruns& reruns);

/// For --resume: drops the results that a change can affect. What the others depend on goes into `next`.
void drop_outdated(Resumed& resumed, const Plan& plan, Changes& changes, Dependencies& next, Reruns& reruns);

}  // namespace assay
