#include "runner/cli/command_line.hpp"
#include "runner/commands/commands.hpp"

namespace assay {

void add_hunting_commands(CommandLine& /*line*/) {}

}  // namespace assay
