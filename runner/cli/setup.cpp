#include "runner/cli/command_line.hpp"
#include "runner/commands/commands.hpp"

namespace assay {

void add_setup_commands(CommandLine& line) {
  CLI::App* init = line.add("init", init_command, "Start a project with example cases and a table");
  line.add_arguments(init, "DIR", "The folder (default: this one)")->expected(1);

  CLI::App* doctor = line.add("doctor", doctor_command, "Check Python, PyTorch, the compilers and the cache");
  line.add_device(doctor);
  line.add_toolchains(doctor);
  line.add_tables(doctor);
  line.add_cache(doctor);

  line.add("toolchains", toolchains_command, "List the compilers that assay can test, and how to get them");
  line.add_arguments(line.add("setup", setup_command, "Install toolchains, from conda-forge or Debian"),
                     "NAME", "Names from `assay toolchains`, a version such as gcc-13, or all")
      ->required();
}

}  // namespace assay
