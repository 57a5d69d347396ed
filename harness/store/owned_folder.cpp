#include "harness/store/owned_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "harness/base/error.hpp"
#include "harness/base/hash.hpp"
#include "harness/base/json.hpp"
#include "harness/base/text.hpp"
#include "harness/store/recognition.hpp"

namespace assay {
namespace {

constexpr const char* list_name = ".assay-files";
/// In the place of a hash.
constexpr const char* growing = "growing";
/// Beside the hash of a file that was only recognized, and so may hold an edit.
constexpr const char* unverified = "unverified";
constexpr const char* kept_folder = ".assay-kept";

std::string hash_of_file(const fs::path& file) {
  return hash_of({read_file(file, std::numeric_limits<size_t>::max())});
}

/// The newline comes first, so that a line which a full disk cut off does not spoil the next.
std::string list_line(const std::string& name, const std::string& hash) {
  return '\n' + to_text(Json::array({hash, name}));
}

/// The list may have come with a downloaded run.
bool stays_inside(const fs::path& name) {
  return !name.empty() && name.is_relative() &&
         std::ranges::none_of(name, [](const fs::path& part) { return part == ".."; });
}

void add_hash(std::set<std::string>& hashes, const std::string& hash) {
  hashes.erase(growing);
  // It sorts behind every hash, so in the list only a later write comes after it.
  hashes.erase(unverified);
  hashes.insert(hash);
}

/// Replaces the name and not the content, which a hard link elsewhere may share.
Descriptor put_in_place(const fs::path& file, std::string_view content) {
  const fs::path draft = file.parent_path() / fmt::format(".assay-{}.tmp", ::getpid());
  std::error_code ignored;
  fs::remove(draft, ignored);
  try {
    Descriptor open = create_file(draft);
    write_all(open, content, file);
    if (file.extension() == ".sh") fs::permissions(draft, fs::perms::owner_exec, fs::perm_options::add);
    fs::rename(draft, file);
    return open;
  } catch (...) {
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace

OwnedFolder::OwnedFolder(fs::path root, Holds holds) : root_(std::move(root)) {
  std::error_code ignored;
  if (fs::exists(fs::symlink_status(root_, ignored)) && !fs::is_directory(root_, ignored)) {
    throw Error(fmt::format("{} is not a folder", display_path(root_)),
                "Move it away, or name another folder with --out.");
  }
  is_saved_ = fs::is_regular_file(fs::symlink_status(root_ / list_name, ignored));
  if (!is_saved_) {
    for (const fs::path& name : recognize_files(root_, holds)) {
      // A mark is empty, and holds nothing that could be lost.
      hashes_[name] = {hash_of_file(root_ / name)};
      if (name != emitted_mark) hashes_[name].insert(unverified);
    }
    return;
  }
  const std::string list = read_file(root_ / list_name, 1024 * mebibyte);
  for (const std::string_view line : split_lines(list)) {
    const Json row = parse_json(line);
    if (!row.is_array() || row.size() != 2 || !row[0].is_string() || !row[1].is_string()) continue;
    if (const std::string name = row[1]; stays_inside(name)) add_hash(hashes_[name], row[0]);
  }
}

std::vector<fs::path> OwnedFolder::files() const {
  std::vector<fs::path> names;
  names.reserve(hashes_.size());
  for (const auto& [name, hashes] : hashes_) names.emplace_back(name);
  return names;
}

bool OwnedFolder::is_behind_link(const fs::path& name) const {
  fs::path folder = root_;
  for (const fs::path& part : name.parent_path()) {
    const fs::file_status status = fs::symlink_status(folder /= part);
    if (!fs::is_directory(status)) return fs::exists(status);
  }
  return false;
}

OwnedFolder::State OwnedFolder::state_of(const fs::path& name) const {
  if (!stays_inside(name) || is_behind_link(name)) return State::foreign;
  const fs::file_status status = fs::symlink_status(root_ / name);
  if (!fs::exists(status)) return State::absent;
  const auto listed = hashes_.find(name);
  if (listed == hashes_.end() || !fs::is_regular_file(status)) return State::foreign;
  const bool same = listed->second.contains(growing) || listed->second.contains(hash_of_file(root_ / name));
  return same ? State::ours : State::edited;
}

bool OwnedFolder::may_write(const fs::path& name) const {
  const State state = state_of(name);
  return state == State::absent || state == State::ours;
}

void OwnedFolder::check(const fs::path& name) const {
  if (may_write(name)) return;
  fs::path obstacle = name;
  while (is_behind_link(obstacle)) obstacle = obstacle.parent_path();
  throw Error(fmt::format("{} {}, and {}", display_path(root_ / obstacle),
                          state_of(obstacle) == State::edited ? "was changed after assay wrote it"
                                                              : "was not written by assay",
                          obstacle == name ? "would be replaced" : "assay needs a folder of that name"),
              "Move it away, or name another folder with --out.");
}

void OwnedFolder::make_room(const fs::path& name) {
  check(name);
  const auto listed = hashes_.find(name);
  if (listed == hashes_.end() || !listed->second.contains(unverified)) return;
  if (fs::exists(root_ / name)) {
    fs::path folder = kept_folder;
    for (int count = 2;
         fs::exists(fs::symlink_status(root_ / folder / name)) || is_behind_link(folder / name); ++count)
      folder = fmt::format("{}-{}", kept_folder, count);
    make_folder((root_ / folder / name).parent_path());
    fs::copy_file(root_ / name, root_ / folder / name);
  }
}

void OwnedFolder::write(const fs::path& name, std::string_view content) {
  make_room(name);
  record(name, hash_of({content}));
  put_in_place(root_ / name, content);
}

void OwnedFolder::move_in(const fs::path& file, const fs::path& name) {
  make_room(name);
  record(name, hash_of_file(file));
  make_folder((root_ / name).parent_path());
  fs::rename(file, root_ / name);
}

Descriptor OwnedFolder::open_growing(const fs::path& name, std::string_view content) {
  make_room(name);
  record(name, growing);
  return put_in_place(root_ / name, content);
}

void OwnedFolder::seal(const fs::path& name) { record(name, hash_of_file(root_ / name)); }

void OwnedFolder::remove(const fs::path& name) {
  if (state_of(name) != State::ours) return;
  make_room(name);
  fs::remove(root_ / name);
  remove_empty_parents(name);
}

void OwnedFolder::move_to(OwnedFolder& other, const std::vector<fs::path>& names) {
  std::vector<fs::path> present;
  for (const fs::path& name : names) {
    if (!hashes_.contains(name) || is_behind_link(name) ||
        !fs::is_regular_file(fs::symlink_status(root_ / name)))
      continue;
    other.check(name);
    other.hashes_[name] = hashes_.at(name);
    present.push_back(name);
  }
  // Both lists first: files that were only recognized may be so no longer once some have moved.
  other.save();
  if (!is_saved_) save();
  for (const fs::path& name : present) {
    make_folder((other.root_ / name).parent_path());
    fs::rename(root_ / name, other.root_ / name);
    remove_empty_parents(name);
  }
}

void OwnedFolder::compact() {
  std::error_code ignored;
  std::erase_if(hashes_, [&](const auto& listed) {
    return !fs::exists(fs::symlink_status(root_ / listed.first, ignored));
  });
  if (!hashes_.empty()) return save();
  if (std::exchange(is_saved_, false)) fs::remove(root_ / list_name);
}

void OwnedFolder::record(const std::string& name, const std::string& hash) {
  std::set<std::string>& hashes = hashes_[name];
  if (is_saved_ && hashes.contains(hash) && !hashes.contains(growing) && !hashes.contains(unverified)) return;
  add_hash(hashes, hash);
  if (!is_saved_) return save();
  const fs::path list = root_ / list_name;
  const Descriptor file(::open(list.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
  if (!file) {
    throw Error(fmt::format("cannot write {}: {}", display_path(list), std::strerror(errno)),
                "Check its permissions, or name another place.");
  }
  // If the disk is full, the user should hear of the file that is meant.
  write_all(file, list_line(name, hash), root_ / name);
}

void OwnedFolder::save() {
  std::string list = "The files that assay made here, with their hashes. It changes no others.";
  for (const auto& [name, hashes] : hashes_) {
    // In this order `growing` comes last, as it must to stay in force.
    for (const std::string& hash : hashes) list += list_line(name, hash);
  }
  put_in_place(root_ / list_name, list);
  is_saved_ = true;
}

void OwnedFolder::remove_empty_parents(const fs::path& name) const {
  fs::path folder = name.parent_path();
  while (!folder.empty() && ::rmdir((root_ / folder).c_str()) == 0) folder = folder.parent_path();
}

}  // namespace assay
