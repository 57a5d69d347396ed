#include "runner/cli/command_line.hpp"
#include "runner/commands/commands.hpp"

namespace assay {

void add_setup_commands(CommandLine& line) {
  line.add("toolchains", toolchains_command, "Print the toolchains, and what an absent one needs");
  line.add_arguments(line.add("setup", setup_command, "Install toolchains, from conda-forge or Debian"),
                     "NAME", "Names from `assay toolchains`, a version such as gcc-13, or all")
      ->required();
}

}  // namespace assay
