#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay {

struct DiffLine {
  enum class Change { kept, removed, added };

  Change change = Change::kept;
  std::string text;  ///< without its end
};

/// Changed lines that lie close together, with the lines around them.
struct Hunk {
  int old_start = 0;
  int old_count = 0;
  int new_start = 0;
  int new_count = 0;
  std::vector<DiffLine> lines;
};

/// What turns one text into the other; none if they differ only in their line ends. The time is
/// near-linear. Lines that occur once on each side anchor it, so it is not always the shortest.
std::vector<Hunk> diff_lines(std::string_view before, std::string_view after, int context = 3);

/// The hunks as `diff -u` prints them; empty if there are none.
std::string unified_diff(const std::vector<Hunk>& hunks, std::string_view old_name,
                         std::string_view new_name);

}  // namespace assay
