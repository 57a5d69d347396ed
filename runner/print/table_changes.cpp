#include "runner/print/table_changes.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <cstring>
#include <set>

#include "harness/base/error.hpp"
#include "harness/base/line_diff.hpp"
#include "harness/base/places.hpp"
#include "harness/base/terminal.hpp"
#include "harness/base/text.hpp"

namespace assay {
namespace {

bool is_change(const TableChange& change) {
  return change.before != change.after || !fs::exists(change.path);
}

/// Replacing a file takes only the right to write to its folder, so its own mode is looked at here.
void refuse_read_only(const fs::path& path) {
  if (is_in_installation(path)) {
    throw Error(fmt::format("{} belongs to assay's installation, which is never written to", path.string()),
                "Copy the table, and name the copy with --expectations.");
  }
  if (!fs::exists(path)) return;
  constexpr auto writable = fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  const bool is_marked = (fs::status(path).permissions() & writable) == fs::perms::none;
  if (!is_marked && ::access(path.c_str(), W_OK) == 0) return;
  const std::string cause = is_marked ? "it is read-only" : std::strerror(errno);
  throw Error(fmt::format("cannot write {}: {}", display_path(path), cause),
              "Make it writable, or name another table with --expectations. --dry-run shows the changes.");
}

}  // namespace

std::vector<Descriptor> lock_tables(const std::vector<fs::path>& files) {
  // The folders are locked, since a table is replaced or may not exist, and a lock file would be litter.
  // In the order of their names, so that two commands never wait for each other.
  std::set<fs::path> folders;
  for (const fs::path& file : files) folders.insert(fs::weakly_canonical(fs::absolute(file)).parent_path());
  std::vector<Descriptor> locks;
  for (const fs::path& folder : folders) {
    make_folder(folder);
    const Descriptor& lock = locks.emplace_back(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (lock && ::flock(lock.get(), LOCK_EX) == 0) continue;
    const std::string cause = std::strerror(errno);
    throw Error(fmt::format("cannot lock {}: {}", display_path(folder), cause), "Check its permissions.");
  }
  return locks;
}

bool apply_changes(const std::vector<TableChange>& changes, bool dry_run) {
  std::vector<std::pair<const TableChange*, bool>> real;
  for (const TableChange& change : changes) {
    if (!is_change(change)) continue;
    if (!dry_run) refuse_read_only(change.path);
    real.emplace_back(&change, fs::exists(change.path));
  }
  // First, so that a pager that is closed early cannot keep a file from being written.
  for (const auto& [change, exists] : real) {
    if (!dry_run) replace_file(change->path, change->after);
  }
  for (const auto& [change, exists] : real) {
    const auto& [path, before, after] = *change;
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
  return !real.empty();
}

}  // namespace assay
