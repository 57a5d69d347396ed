#include "harness/toolchain/discovery.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/process.hpp"
#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "harness/toolchain/compiler.hpp"

namespace assay {
namespace {

bool processor_has(const std::string& isa) {
#ifdef __x86_64__
  if (isa == "avx2") return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (isa == "avx512") {
    return __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512bw");
  }
#elif defined(__aarch64__)
  if (isa == "neon") return true;
#endif
  return isa.empty() || isa == "scalar";
}

void settle_isa(const ToolchainRequest& request, Toolchain& toolchain) {
  if (!request.isa.empty()) toolchain.isa = request.isa;
  const std::string& isa = toolchain.isa;
  const bool arm = toolchain.system == "aarch64";
  if (arm && isa.empty()) toolchain.isa = "neon";
  if (!toolchain.system.empty() && !isa.empty() && isa != "scalar" && arm != (isa == "neon")) {
    throw Error(fmt::format("{} has no {} code", request.preset->settings.preset, isa),
                arm ? "It has neon and scalar." : "It has avx2, avx512 and scalar.");
  }
  // wine runs code on the processor itself. Any other launcher may be an emulator.
  const bool on_processor = toolchain.launcher.empty() || toolchain.system == "windows";
  if (toolchain.runs() && on_processor && !processor_has(isa)) {
    toolchain.skip_reason = fmt::format("this CPU lacks {}", isa);
  }
  toolchain.isa_is_usual = isa == "avx2" && processor_has(isa) && !processor_has("avx512") &&
                           environment_value("ATEN_CPU_CAPABILITY").empty();
}

std::string first_choice(const std::string& name) { return name.substr(0, name.find('|')); }

void adopt(const Compiler& compiler, Toolchain& toolchain) {
  toolchain.absent = compiler.problem;
  toolchain.compiler = compiler.program;
  toolchain.family = compiler.family;
  toolchain.version = compiler.version;
  toolchain.version_line = compiler.version_line;
}

/// Fills in all that goes with the compiler. Returns what is missing, if something is.
std::string equip(const Preset& preset, const Compiler& compiler, Toolchain& toolchain) {
  for (const std::string& name : preset.runtime) {
    const auto library = compiler.find_library(name);
    if (!library) return fmt::format("needs {} for {}", first_choice(name), compiler.program.string());
    toolchain.runtime.push_back(*library);
  }
  if (!preset.headers_from.empty()) {
    const auto lender = find_tool(preset.headers_from);
    if (!lender) return fmt::format("needs {} on PATH", first_choice(preset.headers_from));
    std::ranges::copy(Compiler::at(*lender).lend_headers(), std::back_inserter(toolchain.flags));
  }
  if (!toolchain.launcher.empty() && toolchain.runs()) {
    const auto launcher = find_tool(toolchain.launcher[0]);
    if (!launcher) return fmt::format("needs {} on PATH", first_choice(toolchain.launcher[0]));
    toolchain.launcher[0] = *launcher;
  }
  return "";
}

std::vector<fs::path> candidates_for(const ToolchainRequest& request) {
  const std::string& name = request.preset->compiler;
  if (request.version.empty()) {
    const auto program = find_tool(name);
    return program ? std::vector{*program} : std::vector<fs::path>();
  }
  std::vector<fs::path> programs = find_versions(name);
  // So that the name of a result that CXX gave selects that compiler again.
  const auto named = find_program(environment_value("CXX"));
  if (named && Compiler::at(*named).family == request.preset->settings.preset) programs.push_back(*named);
  return programs;
}

Toolchain inductors_pick() {
  const std::string named = environment_value("CXX");
  const std::string program = named.empty() ? "g++" : named;
  Toolchain toolchain{.preset = "default", .absent = fmt::format("needs {} on PATH", program)};
  if (const auto path = find_program(program)) adopt(Compiler::at(*path), toolchain);
  if (!toolchain.absent.empty()) {
    throw Error(fmt::format("there is no C++ compiler: Inductor {}", toolchain.absent),
                named.empty() ? "Install g++, or set CXX." : "Fix or unset CXX.");
  }
  toolchain.name = toolchain.family + "-" + toolchain.version;
  return toolchain;
}

/// Each installed version but the default, under the shortest name that selects it.
std::vector<Toolchain> other_versions(ToolchainRequest request) {
  std::vector<Toolchain> found{find_toolchain(request)};
  for (const fs::path& program : find_versions(request.preset->compiler)) {
    const std::string& version = Compiler::at(program).version;
    if (version.empty() || std::ranges::count(found, version, &Toolchain::version) > 0) continue;
    request.version = version.substr(0, version.find('.'));
    if (find_toolchain(request).version != version) request.version = version;
    Toolchain& toolchain = found.emplace_back(find_toolchain(request));
    // Debian's clangs cannot all have theirs at once. By name, such a one may still borrow PyTorch's.
    if (toolchain.absent.empty() && !Compiler::at(toolchain.compiler).has_openmp()) {
      toolchain.skip_reason = "it has no OpenMP of its own";
    }
  }
  found.erase(found.begin());
  return found;
}

std::vector<Toolchain> toolchains_in_all(const Presets& presets) {
  std::vector<Toolchain> all;
  for (const std::string& name : presets.all()) {
    const ToolchainRequest request = presets.parse(replace_all(name, "-*", ""));
    if (contains(name, "-*")) {
      std::ranges::move(other_versions(request), std::back_inserter(all));
    } else {
      all.push_back(find_toolchain(request));
    }
  }
  return all;
}

/// Completes "It ...", or is empty if the toolchain can serve.
std::string obstacle(const Toolchain& toolchain, Wrapper wrapper) {
  if (!toolchain.absent.empty() || toolchain.is_plain() || wrapper == Wrapper::python)
    return toolchain.absent;
  return fmt::format("is no plain compiler, and under --wrapper {} Inductor builds and loads the code itself",
                     name_of(wrapper));
}

/// Whether it only spells out the ISA of one that is chosen already.
bool repeats(const Toolchain& toolchain, const std::vector<Toolchain>& chosen) {
  return toolchain.isa_is_usual && std::ranges::any_of(chosen, [&](const Toolchain& other) {
           return toolchain.name == other.name + "-" + toolchain.isa;
         });
}

}  // namespace

Toolchain find_toolchain(const ToolchainRequest& request) {
  const Preset& preset = *request.preset;
  Toolchain blank = preset.settings;
  blank.preset = blank.name = request.name();
  settle_isa(request, blank);

  std::string absent;
  for (const fs::path& program : candidates_for(request)) {
    const Compiler& compiler = Compiler::at(program);
    if (!compiler.has_version(request.version)) continue;
    Toolchain toolchain = blank;
    adopt(compiler, toolchain);
    if (toolchain.absent.empty()) toolchain.absent = equip(preset, compiler, toolchain);
    if (toolchain.absent.empty()) {
      toolchain.name =
          ToolchainRequest{&preset, compiler.version, request.isa == preset.settings.isa ? "" : request.isa}
              .name();
      return toolchain;
    }
    if (absent.empty()) absent = toolchain.absent;
  }
  blank.absent = !absent.empty() ? absent
                                 : fmt::format("needs {}{}{} on PATH", first_choice(preset.compiler),
                                               request.version.empty() ? "" : " ", request.version);
  if (!preset.debian.empty() || !preset.conda.empty()) {
    blank.absent +=
        fmt::format("; `assay setup {}` installs it", ToolchainRequest{&preset, request.version}.name());
  }
  return blank;
}

std::vector<Toolchain> known_toolchains() {
  const Presets presets = Presets::load();
  std::vector<Toolchain> known = toolchains_in_all(presets);
  for (const Preset& preset : presets.presets()) {
    if (std::ranges::count(known, preset.settings.preset, &Toolchain::preset) == 0) {
      known.push_back(find_toolchain({&preset}));
    }
  }
  return known;
}

std::vector<Toolchain> choose_toolchains(std::span<const std::string> names, Wrapper wrapper) {
  if (names.empty()) return {inductors_pick()};
  const Presets presets = Presets::load();
  std::vector<Toolchain> chosen;
  const auto choose = [&](const Toolchain& toolchain) {
    if (std::ranges::count(chosen, toolchain.name, &Toolchain::name) == 0) chosen.push_back(toolchain);
  };
  for (const auto& name : names) {
    if (to_lower(trim(name)) != "all") {
      const Toolchain toolchain = find_toolchain(presets.parse(name));
      if (const std::string why = obstacle(toolchain, wrapper); !why.empty()) {
        throw Error(fmt::format("the toolchain {} {}", toolchain.preset,
                                toolchain.absent.empty() ? "cannot be used" : "is not installed"),
                    fmt::format("It {}.", why));
      }
      choose(toolchain);
      continue;
    }
    for (const Toolchain& toolchain : toolchains_in_all(presets)) {
      if (const std::string why = obstacle(toolchain, wrapper);
          !why.empty() || !toolchain.skip_reason.empty()) {
        print_warning(fmt::format("{} is left out: {}", toolchain.preset,
                                  why.empty() ? toolchain.skip_reason : "it " + why));
      } else if (!repeats(toolchain, chosen)) {
        choose(toolchain);
      }
    }
  }
  if (chosen.empty()) throw Error("no toolchain is installed", "`assay toolchains` says what each needs.");
  return chosen;
}

void refuse_presets_on_gpu(std::span<const std::string> names, const std::string& device) {
  for (const auto& name : names) {
    if (const std::string word = to_lower(trim(name)); word == "all" || word.starts_with("triton")) continue;
    throw Error(fmt::format("{} rules out --device {}: it builds kernels for the CPU",
                            Presets::load().parse(name).name(), device),
                "Leave --toolchain out, or use --device cpu. CXX picks the compiler for any C++ kernel "
                "beside Triton's.");
  }
}

}  // namespace assay
