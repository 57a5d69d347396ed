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
  const auto reply = worker->call("assay.gpu:describe", {{"device", device}}, Duration(300));
  if (const auto* death = std::get_if<Death>(&reply)) {
    throw Error(fmt::format("a worker {} as it looked for the {} device\n{}", death->cause, device,
                            trim(worker->take_output())),
                "Check the GPU's driver.");
  }
  const Json& description = std::get<Json>(reply);
  Gpu gpu = read_gpu(device, description);
  worker->request("assay.resident:leave", {});
  server.call("assay.gpu:load_compiler", {{"device", device}, {"count", description["count"]}});
  return gpu;
}

Gpu read_gpu(const std::string& device, const Json& description) {
  const auto text = [&](const char* field) { return description.at(field).get<std::string>(); };
  if (description.contains("missing")) refuse_device(device, text("missing"), text("hint"));
  Toolchain triton;
  triton.preset = triton.family = "triton";
  RE2::PartialMatch(text("triton"), R"(^(\d+\.\d+))", &triton.version);
  triton.name = fmt::format("triton-{}-{}", triton.version, text("architecture"));
  triton.compiler = text("folder");
  triton.version_line = fmt::format("Triton {}, {}, {}", text("triton"), text("runtime"), text("name"));
  if (description.at("rocm")) triton.platforms.emplace_back("rocm");
  return {triton, description.at("free_memory")};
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
  plan.resident = true;
  if (keep_jobs) return;
  const size_t room =
      std::min(usable_memory() / host_memory_per_job, gpu.free_memory / device_memory_per_job);
  plan.jobs = static_cast<int>(std::clamp<size_t>(room, 1, plan.jobs));
}

RunInfo describe_gpu_run(const Plan& plan, ForkServer& server) {
  const Json& versions = server.import_pytorch(plan.device, plan.builder.cache);
  const Toolchain& triton = plan.toolchains.at(0);
  return {.assay = ASSAY_VERSION,
          .torch = versions["torch"],
          .python = versions["python"],
          .toolchains = {{triton.name, triton.compiler, triton.version_line}}};
}

}  // namespace assay
