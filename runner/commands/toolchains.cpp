#include <fmt/format.h>

#include "harness/base/terminal.hpp"
#include "harness/toolchain/discovery.hpp"
#include "runner/commands/commands.hpp"

namespace assay {

int toolchains_command(const Options& /*options*/) {
  for (const Toolchain& toolchain : known_toolchains()) {
    print(fmt::format("{:<14} ", toolchain.preset), Style::bold);
    if (toolchain.absent.empty()) {
      print_line(fmt::format("{:<18} {}", toolchain.name, toolchain.compiler.string()));
    } else {
      print_line("absent: " + toolchain.absent, Style::yellow);
    }
  }
  return 0;
}

}  // namespace assay
