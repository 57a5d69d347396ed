#include <fmt/format.h>

#include "harness/base/terminal.hpp"
#include "harness/toolchain/discovery.hpp"
#include "runner/commands/commands.hpp"

namespace assay {
namespace {

std::string way_of_running(const Toolchain& toolchain) {
  if (!toolchain.skip_reason.empty()) return "left out of `all`: " + toolchain.skip_reason;
  if (!toolchain.runs()) return toolchain.reach + " only";
  if (!toolchain.launcher.empty()) return "runs under " + fs::path(toolchain.launcher[0]).filename().string();
  return toolchain.is_foreign() ? "runs in the kernel runner" : "runs in Python";
}

}  // namespace

int toolchains_command(const Options& /*options*/) {
  for (const Toolchain& toolchain : known_toolchains()) {
    print(fmt::format("{:<14} ", toolchain.preset), Style::bold);
    if (toolchain.absent.empty()) {
      print_line(fmt::format("{:<18} {} ({})", toolchain.name, toolchain.compiler.string(),
                             way_of_running(toolchain)));
    } else {
      print_line("absent: " + toolchain.absent, Style::yellow);
    }
  }
  return 0;
}

}  // namespace assay
