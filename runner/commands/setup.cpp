#include <fmt/format.h>

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/interrupt.hpp"
#include "harness/base/process.hpp"
#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "harness/toolchain/discovery.hpp"
#include "runner/commands/commands.hpp"

namespace assay {
namespace {

void install(const ToolchainRequest& request, const std::string& missing) {
  const Preset& preset = *request.preset;
  const std::string name = ToolchainRequest{&preset, request.version}.name();
  if (preset.debian.empty() && preset.conda.empty()) {
    throw Error(
        fmt::format("assay does not know which packages provide the toolchain {}", name),
        fmt::format("It {}. Install that, or give the preset `debian` or `conda` packages.", missing));
  }
  Command command{{"bash", project_folder() / "runner/setup/toolchain.sh", name}};
  std::ranges::copy(packages_for(preset.conda, request.version), std::back_inserter(command.words));
  command.words.emplace_back("--");
  std::ranges::copy(packages_for(preset.debian, request.version), std::back_inserter(command.words));
  print_line(fmt::format("assay: setting up {}, which may take minutes", name), Style::plain, stderr);
  const Completed script = run_program(command, Duration(7200));
  print(script.output, Style::plain, stderr);
  if (!script.succeeded()) throw Error(fmt::format("{} was not installed", name));
}

}  // namespace

int setup_command(const Options& options) {
  catch_interrupts();
  const Presets presets = Presets::load();
  std::vector<ToolchainRequest> requests;
  for (const std::string& argument : options.arguments) {
    for (const std::string& name : to_lower(argument) == "all" ? presets.all() : split(argument, ',')) {
      if (!contains(name, "-*")) requests.push_back(presets.parse(name));
    }
  }
  for (const ToolchainRequest& request : requests) {
    Toolchain toolchain = find_toolchain(request);
    if (!toolchain.absent.empty()) {
      install(request, toolchain.absent);
      toolchain = find_toolchain(request);
    }
    if (!toolchain.absent.empty()) {
      throw Error(fmt::format("the packages of {} are installed, but it still {}", toolchain.preset,
                              toolchain.absent.substr(0, toolchain.absent.find(';'))),
                  "Name a version that your package sources have, or fix the preset.");
    }
    print_line(fmt::format("{} is installed: {} ({})", toolchain.preset, toolchain.name,
                           toolchain.compiler.string()));
  }
  return 0;
}

}  // namespace assay
