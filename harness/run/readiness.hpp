#pragma once

#include "harness/collect/host.hpp"
#include "harness/model/run_info.hpp"
#include "harness/run/plan.hpp"

namespace assay {

/// Warms the host, and proves each toolchain on a probe kernel, so that a broken installation is
/// one Error and not a failure of every test. Returns what run.json says of the environment.
RunInfo make_ready(const Plan& plan, Host& host, Builder& builder,
                   const std::function<void(std::string)>& on_status);

}  // namespace assay
