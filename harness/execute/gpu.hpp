#pragma once

#include <string>

#include "harness/execute/plan.hpp"
#include "harness/model/run_info.hpp"
#include "harness/process/fork_server.hpp"

namespace assay {

/// The machine has no such device.
class MissingDevice : public Error {
  using Error::Error;
};

struct Gpu {
  Toolchain triton;  ///< named like "triton-3.6-sm90"
  size_t free_memory = 0;
};

/// Asks a worker about the device, and has the fork server load its compiler. Throws MissingDevice, and where
/// the system has no driver for the device does so without importing PyTorch.
Gpu find_gpu(const std::string& device, ForkServer& server, const fs::path& cache);

Gpu read_gpu(const std::string& device, const GpuDescription& description);

/// Makes the plan one for this GPU. `toolchains` are the names that --toolchain gave. Unless `keep_jobs`,
/// there are no more jobs than the memory of the machine and of the device allow.
void aim_at(const Gpu& gpu, std::span<const std::string> toolchains, bool keep_jobs, Plan& plan);

/// What run.json says of the environment.
RunInfo describe_gpu_run(const Plan& plan, ForkServer& server);

}  // namespace assay
