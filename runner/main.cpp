#include "runner/cli/command_line.hpp"
#include "runner/commands/exit_status.hpp"

int main(int argc, char** argv) {
  return assay::exit_status_of([&] { return assay::CommandLine().run(argc, argv); });
}
