#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "harness/base/files.hpp"

namespace assay {

/// A folder in which assay changes only the files that it can show that it made. The user may keep others
/// beside them. Every write to an output folder goes through this class:
///
///     OwnedFolder folder(out, OwnedFolder::Holds::run);
///     folder.check("explained/softmax.json");  // before the work, so that a refusal comes at once
///     folder.write("explained/softmax.json", text);
///
/// The folder's `.assay-files` lists each file with a hash of its content. A file is listed before it is
/// written, so a kill leaves none unlisted. Times and inodes are not used, so a copy of the folder is still
/// ours. A folder without the list is read by recognition.hpp. That cannot tell an edit, so such a file is
/// copied to `.assay-kept/` before it is replaced or deleted.
///
/// Names are relative to the folder. The folder itself may be a link, but no link below it is followed.
/// Names that start with `.assay` are reserved. One thread at a time may use an object.
class OwnedFolder {
 public:
  enum class Holds {
    run,      ///< OUT: what is written here belongs to the last run, and is kept with it when it is replaced
    report,   ///< OUT/report
    scripts,  ///< OUT/repro and OUT/findings, which outlast runs
  };

  enum class State {
    absent,
    ours,
    edited,   ///< assay made a file of this name, but not with this content
    foreign,  ///< also a name behind a link, or below a file
  };

  /// Only reads. The folder need not exist.
  OwnedFolder(fs::path root, Holds holds);

  const fs::path& path() const { return root_; }

  /// The listed files. Some may have been edited or deleted since.
  std::vector<fs::path> files() const;

  State state_of(const fs::path& name) const;
  bool may_write(const fs::path& name) const;

  /// Throws an Error that names the file unless `may_write`. Each function that writes does this itself.
  void check(const fs::path& name) const;

  /// Creates or replaces a file in one step, and makes its folders. A `.sh` file is made executable.
  void write(const fs::path& name, std::string_view content);

  /// As `write`, by moving a file from the same file system.
  void move_in(const fs::path& file, const fs::path& name);

  /// As `write`, and returns the file open for appending. It is ours whatever it holds, until `seal`.
  Descriptor open_growing(const fs::path& name, std::string_view content = "");

  /// Records a file as ours with the content that it has now.
  void seal(const fs::path& name);

  /// Deletes a file if it is ours, and then the folders that this leaves empty.
  void remove(const fs::path& name);

  /// Moves these files to `other`, in their order. An edited one moves too, and stays edited there.
  void move_to(OwnedFolder& other, const std::vector<fs::path>& names);

  /// Drops the files that are gone from the list, and deletes a list that is empty. No other process may
  /// be writing to the folder.
  void compact();

 private:
  bool is_behind_link(const fs::path& name) const;
  void make_room(const fs::path& name);
  void record(const std::string& name, const std::string& hash);
  void save();
  void remove_empty_parents(const fs::path& name) const;

  fs::path root_;
  /// Several hashes, since a kill may come between the listing of new content and its writing.
  std::map<std::string, std::set<std::string>> hashes_;
  bool is_saved_ = false;
};

}  // namespace assay
