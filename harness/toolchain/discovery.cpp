#include "harness/toolchain/discovery.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/process.hpp"
#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"

namespace assay {
namespace {

/// Asks the compiler what it is, since neither its name nor its --version is reliable.
Toolchain identify(const std::string& preset, const std::string& program) {
  Toolchain toolchain{.preset = preset, .name = preset};
  const auto path = find_program(program);
  if (!path) {
    toolchain.absent = fmt::format("needs {} on PATH", program);
    return toolchain;
  }
  const Completed macros = run_program({{*path, "-dM", "-E", "-x", "c++", "/dev/null"}}, Duration(60));
  const auto macro = [&](std::string_view name) {
    std::string value;
    RE2::PartialMatch(macros.output, fmt::format(R"(#define {} (\d+))", name), &value);
    return value;
  };
  const bool clang = !macro("__clang_major__").empty();
  if (!clang && macro("__GNUC__").empty()) {
    toolchain.absent = fmt::format("{} is not a working gcc or clang: it {}. {}", path->string(),
                                   describe_status(macros.status), first_line(macros.output));
    return toolchain;
  }
  toolchain.compiler = *path;
  toolchain.family = clang ? "clang" : "gcc";
  toolchain.version = clang ? macro("__clang_major__") + "." + macro("__clang_minor__")
                            : macro("__GNUC__") + "." + macro("__GNUC_MINOR__");
  toolchain.version_line = first_line(run_program({{*path, "--version"}}, Duration(60)).output);
  toolchain.name = toolchain.family + "-" + toolchain.version;
  return toolchain;
}

Toolchain inductors_pick() {
  const std::string named = environment_value("CXX");
  Toolchain toolchain = identify("default", named.empty() ? "g++" : named);
  if (!toolchain.absent.empty()) {
    throw Error(fmt::format("there is no C++ compiler: Inductor {}", toolchain.absent),
                named.empty() ? "Install g++, or set CXX." : "Mend or unset CXX.");
  }
  return toolchain;
}

}  // namespace

std::vector<Toolchain> known_toolchains() { return {identify("gcc", "g++"), identify("clang", "clang++")}; }

std::vector<Toolchain> choose_toolchains(std::span<const std::string> names) {
  if (names.empty()) return {inductors_pick()};
  const std::vector<Toolchain> known = known_toolchains();
  std::vector<Toolchain> chosen;
  for (const auto& given : names) {
    const std::string name = to_lower(trim(given));
    bool found = false;
    for (const auto& toolchain : known) {
      if (name != "all" && name != toolchain.preset && name != toolchain.name) continue;
      found = true;
      if (toolchain.absent.empty()) {
        if (std::ranges::count(chosen, toolchain.name, &Toolchain::name) == 0) chosen.push_back(toolchain);
      } else if (name == "all") {
        print_warning(fmt::format("{} is left out: it {}", toolchain.preset, toolchain.absent));
      } else {
        throw Error(fmt::format("the toolchain {} is not installed", name),
                    fmt::format("It {}.", toolchain.absent));
      }
    }
    if (!found) throw Error(fmt::format("unknown toolchain '{}'", given), "`assay toolchains` lists them.");
  }
  return chosen;
}

}  // namespace assay
