#include "harness/base/terminal.hpp"
#include "harness/table/upstream.hpp"
#include "runner/commands/commands.hpp"

namespace assay {

int export_command(const Options& options) {
  const Conversion source = export_tables(Expectations::load(table_files(options)));
  print(source.text);
  for (const std::string& warning : source.warnings) print_warning(warning);
  return 0;
}

}  // namespace assay
