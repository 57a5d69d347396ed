#include "harness/execute/attempts.hpp"

#include <algorithm>

namespace assay {

std::vector<const Toolchain*> all_toolchains(const Plan& plan) {
  std::vector<const Toolchain*> toolchains;
  toolchains.reserve(plan.toolchains.size());
  for (const Toolchain& toolchain : plan.toolchains) toolchains.push_back(&toolchain);
  return toolchains;
}

std::vector<Attempt> group_by_target(const Plan& plan, std::span<const Toolchain* const> toolchains) {
  std::map<std::string, std::vector<const Toolchain*>> targets;
  for (const Toolchain* toolchain : toolchains) {
    // Inductor builds a C++ wrapper itself, with the compiler that it emitted for.
    targets[plan.wrapper == Wrapper::python ? toolchain->target() : toolchain->name].push_back(toolchain);
  }
  std::vector<Attempt> attempts;
  for (const auto& [target, sharers] : targets) {
    // Code for gcc can be respelled for clang, but not the other way round.
    const auto gcc = std::ranges::find(sharers, "gcc", &Toolchain::family);
    attempts.push_back({nullptr, gcc == sharers.end() ? sharers[0] : *gcc, sharers});
  }
  return attempts;
}

Result blank_result(const Plan& plan, const RunInfo& info, const Test& test, const Toolchain& toolchain) {
  std::vector<std::string> platforms = toolchain.platforms;
  if (plan.stress) platforms.emplace_back("stress");
  return {.case_name = test.case_name,
          .configuration = {.device = plan.device,
                            .dtype = test.dtype,
                            .toolchain = toolchain.name,
                            .compiler = toolchain.family,
                            .compiler_version = toolchain.version,
                            .isa = toolchain.isa.empty() ? info.isa : toolchain.isa,
                            .platforms = platforms,
                            .wrapper = plan.wrapper,
                            .torch = info.torch},
          .marked_xfail = test.marked_xfail,
          .family = test.family(),
          .file = test.file,
          .line = test.line,
          .rerun = plan.rerun_command(test, toolchain)};
}

}  // namespace assay
