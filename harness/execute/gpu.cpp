#include "harness/execute/gpu.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/base/machine.hpp"
#include "harness/base/text.hpp"
#include "harness/toolchain/discovery.hpp"

namespace assay {
namespace {

// A job's worker with its libraries loaded, and a second one while a test is rerun.
constexpr size_t host_memory_per_job = 3072 * mebibyte;
constexpr size_t device_memory_per_job = 2048 * mebibyte;

[[noreturn]] void refuse_device(const std::string& device, std::string_view why, const std::string& hint) {
  throw MissingDevice(fmt::format("--device {} needs a GPU, but {}", device, why), hint);
}

/// No program reaches a GPU but through these: NVIDIA's, Tegra's, AMD's or Intel's, or WSL's for any.
void require_driver(const std::string& device) {
  const std::vector<std::string> nodes =
      device == "xpu" ? std::vector<std::string>{"/dev/dri", "/dev/dxg"}
                      : std::vector<std::string>{"/dev/nvidiactl", "/dev/nvmap", "/dev/kfd", "/dev/dxg"};
  if (std::ranges::any_of(nodes, [](const std::string& node) { return fs::exists(node); })) return;
  refuse_device(device, fmt::format("this machine has none (no {})", fmt::join(nodes, ", ")),
                "Use --device cpu. In a container, pass the GPU in.");
}

}  // namespace

Gpu find_gpu(const std::string& device, ForkServer& server, const fs::path& cache) {
  require_driver(device);
  server.import_pytorch(device, cache);
  const auto worker = server.fork();
  const auto reply = worker->call(request::DescribeGpu{device}, Duration(300));
  if (const auto* death = std::get_if<Death>(&reply)) {
    throw Error(fmt::format("a worker {} as it looked for the {} device\n{}", death->cause, device,
                            trim(worker->take_output())),
                "Check the GPU's driver.");
  }
  const auto& description = std::get<GpuDescription>(reply);
  Gpu gpu = read_gpu(device, description);
  worker->send(request::Leave());
  server.call(request::LoadGpuCompiler{device, description.count});
  return gpu;
}

Gpu read_gpu(const std::string& device, const GpuDescription& description) {
  if (!description.missing.empty()) refuse_device(device, description.missing, description.hint);
  Toolchain triton;
  triton.preset = triton.family = "triton";
  RE2::PartialMatch(description.triton, R"(^(\d+\.\d+))", &triton.version);
  triton.name = fmt::format("triton-{}-{}", triton.version, description.architecture);
  triton.compiler = description.folder;
  triton.version_line =
      fmt::format("Triton {}, {}, {}", description.triton, description.runtime, description.name);
  if (description.rocm) triton.platforms.emplace_back("rocm");
  return {triton, description.free_memory};
}

void aim_at(const Gpu& gpu, std::span<const std::string> toolchains, bool keep_jobs, Plan& plan) {
  for (const std::string& given : toolchains) {
    const std::string name = to_lower(trim(given));
    if (name == "all" || name == gpu.triton.preset || name == gpu.triton.name) continue;
    throw Error(
        fmt::format("the toolchain of --device {} is {}, not '{}'", plan.device, gpu.triton.name, given),
        "Leave --toolchain out. CXX picks the compiler for any C++ kernel beside Triton's.");
  }
  plan.toolchains = {gpu.triton};
  plan.host_compiler = choose_toolchains({}).at(0);
  plan.persistent = true;
  if (keep_jobs) return;
  const size_t room =
      std::min(usable_memory() / host_memory_per_job, gpu.free_memory / device_memory_per_job);
  plan.jobs = static_cast<int>(std::clamp<size_t>(room, 1, plan.jobs));
}

RunInfo describe_gpu_run(const Plan& plan, ForkServer& server) {
  const Versions versions = server.import_pytorch(plan.device, plan.builder.cache);
  const Toolchain& triton = plan.toolchains.at(0);
  return {.assay = ASSAY_VERSION,
          .torch = versions.torch,
          .python = versions.python,
          .toolchains = {{triton.name, triton.compiler, triton.version_line}}};
}

}  // namespace assay
