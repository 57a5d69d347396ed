#pragma once

#include "harness/execute/plan.hpp"
#include "harness/model/run_info.hpp"
#include "harness/process/fork_server.hpp"

namespace assay {

/// Warms the fork server, and proves each toolchain on a probe kernel, so that a broken installation is
/// one Error and not a failure of every test. Returns what run.json says of the environment.
RunInfo make_ready(const Plan& plan, ForkServer& server, Builder& builder,
                   const std::function<void(std::string)>& on_status);

}  // namespace assay
