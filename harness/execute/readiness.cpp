#include "harness/execute/readiness.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/execute/build_result.hpp"
#include "harness/execute/forking_executor.hpp"
#include "harness/execute/gpu.hpp"

namespace assay {
namespace {

[[noreturn]] void refuse(const Toolchain& toolchain, std::string_view what, std::string_view output) {
  std::string shown;
  int count = 0;
  for (const auto line : split_lines(output)) {
    if ((contains(line, "error") || !contains(output, "error")) && ++count <= 6)
      shown += fmt::format("\n    {}", line);
  }
  const bool openmp = contains(output, "omp.h") || contains(output, "-lomp") || contains(output, "libomp");
  throw Error(fmt::format("{} ({}) {}{}", toolchain.name, toolchain.compiler.string(), what, shown),
              openmp ? "Install that compiler's OpenMP (Debian: libomp-dev; conda-forge: llvm-openmp)."
                     : "Install what is missing, or pick another compiler with --toolchain or CXX.");
}

void run_probe(const Plan& plan, const Toolchain& toolchain, ForkServer& server, Builder& builder) {
  const Test probe{
      .case_name = "probe", .dtype = "float32", .file = python_folder() / "assay/worker/probe.py"};
  const auto judge = [&](const Attempt&, const Toolchain&, const TestRecord& record) {
    Result result;
    build_result(record, result);
    if (!result.skip_reason.empty())
      refuse(toolchain, "cannot run a probe kernel: " + result.skip_reason, "");
    for (const Finding& finding : result.findings) {
      // A wrong value or a static loop is what a run is there to show, test by test.
      if (is_about_dynamic_code(finding.kind) || finding.kind == Kind::mismatch) continue;
      refuse(toolchain,
             fmt::format("fails on a probe kernel: {}: {}", name_of(finding.kind), finding.message),
             finding.detail);
    }
  };
  ForkingExecutor(plan, server, builder, {}).run_all({{&probe, &toolchain, {&toolchain}}}, {judge});
}

}  // namespace

RunInfo make_ready(const Plan& plan, ForkServer& server, Builder& builder,
                   const std::function<void(std::string)>& on_status) {
  if (plan.device != "cpu") return describe_gpu_run(plan, server);
  const Versions versions = server.import_pytorch(plan.device, plan.builder.cache);
  request::WarmUp warm_up;
  for (const Toolchain& toolchain : plan.toolchains) warm_up.toolchains.push_back(target_of(toolchain));
  const Warmed warm = server.call(warm_up);

  RunInfo info{.assay = ASSAY_VERSION, .torch = versions.torch, .python = versions.python, .isa = warm.isa};
  for (const Toolchain& toolchain : plan.toolchains) {
    const Words& flags = warm.flags.at(toolchain.name);
    info.toolchains.push_back({toolchain.name, toolchain.compiler, toolchain.version_line,
                               toolchain.isa.empty() ? info.isa : toolchain.isa, flags});
    if (!toolchain.skip_reason.empty()) continue;
    const Recipe recipe(toolchain, flags, split_kernel(warm.source).includes);
    if (!fs::exists(plan.builder.cache / "headers" / recipe.key())) {
      on_status(fmt::format("precompiling PyTorch's headers for {}, once", toolchain.name));
    }
    const PrecompiledHeader& header = builder.header_for(recipe);
    if (header.fingerprint.empty()) refuse(toolchain, "cannot compile PyTorch's headers", header.output);
    if (const fs::path proof = header.header.parent_path() / ("proved-" + header.fingerprint);
        !fs::exists(proof) || toolchain.is_foreign()) {  // A launcher can break while the headers stay.
      run_probe(plan, toolchain, server, builder);
      write_file(proof, "");
    }
  }
  return info;
}

}  // namespace assay
