#include "runner/print/table_changes.hpp"

#include <fmt/format.h>

#include "harness/base/error.hpp"
#include "harness/base/line_diff.hpp"
#include "harness/base/places.hpp"
#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"

namespace assay {

bool apply_changes(const std::vector<TableChange>& changes, bool dry_run) {
  bool any = false;
  for (const auto& [path, before, after] : changes) {
    const bool exists = fs::exists(path);
    if (exists && before == after) continue;
    any = true;
    if (!dry_run && is_in_installation(path)) {
      throw Error(fmt::format("{} belongs to assay's installation, which is never written to", path.string()),
                  "Copy the table, and name the copy with --expectations.");
    }
    // First, so that a pager that is closed early cannot keep the file from being written.
    if (!dry_run) replace_file(path, after);
    const auto hunks = diff_lines(exists ? without_bom(before) : "", without_bom(after));
    const std::string diff =
        unified_diff(hunks, exists ? display_path(path) : "/dev/null", display_path(path));
    for (const std::string_view line : split_lines(diff)) {
      print_line(line, line[0] == '+'   ? Style::green
                       : line[0] == '-' ? Style::red
                       : line[0] == '@' ? Style::cyan
                                        : Style::plain);
    }
  }
  return any;
}

}  // namespace assay
