#include <fmt/format.h>

#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"
#include "runner/commands/commands.hpp"

namespace assay {

int init_command(const Options& options) {
  const fs::path folder = options.arguments.empty() ? "" : options.arguments[0];
  for (const char* name : {"cases/example.py", "expectations.txt", "assay.toml"}) {
    const fs::path file = folder / name;
    const bool exists = fs::exists(fs::symlink_status(file));
    if (!exists) replace_file(file, read_file(project_folder() / "runner/starter" / name));
    print_line(fmt::format("{} {}", exists ? "kept " : "wrote", file.string()));
  }
  print_line(
      fmt::format("Next: {}assay run", folder.empty() ? "" : "cd " + shell_quote(folder.string()) + " && "));
  return 0;
}

}  // namespace assay
