#include "harness/base/terminal.hpp"
#include "harness/process/fork_server.hpp"
#include "harness/table/upstream.hpp"
#include "runner/commands/commands.hpp"

namespace assay {

int import_command(const Options& options) {
  const Conversion table =
      import_table(ForkServer().call(request::ReadUpstreamTable{options.arguments.at(0)}));
  print(table.text);
  for (const std::string& warning : table.warnings) print_warning(warning);
  return 0;
}

}  // namespace assay
