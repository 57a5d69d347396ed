#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/table/table.hpp"

namespace assay {

/// Changes some lines of a table, and leaves each other byte as it is. Lines count from 1.
class TableEditor {
 public:
  explicit TableEditor(const Table& table);

  /// With no lines, it removes the line. False if the line has been replaced before.
  bool replace(int line, std::vector<std::string> lines);
  void insert_after(int line, std::string text);

  /// The line of `source` with the tags and expectation of `entry`, in the same columns.
  std::string rewritten(const Entry& source, const Entry& entry) const;

  /// Adds an entry after `neighbour` and in its columns. Without one, it goes to its place in a
  /// sorted table, and to the end of any other. In a table with `# cases:` lines it goes among those of its
  /// origin.
  void add(const Entry& entry, const Entry* neighbour);

  /// Whether `# cases:` lines set some entries apart.
  bool has_sections() const;

  bool has_changes() const { return !replaced_.empty() || !inserted_.empty() || !new_sections_.empty(); }
  std::string text() const;

 private:
  const Table* table_;
  bool sorted_;
  std::map<CaseOrigin, const Entry*> last_of_origin_;
  std::map<CaseOrigin, std::vector<std::string>> new_sections_;
  std::map<int, std::vector<std::string>> replaced_;
  std::map<int, std::vector<std::string>> inserted_;
};

/// An entry in the columns of a new table.
std::string format_entry(const Entry& entry);

/// A table before and after a command.
struct TableChange {
  fs::path path;
  std::string before;
  std::string after;
};

}  // namespace assay
