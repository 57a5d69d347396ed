#pragma once

#include <chrono>
#include <compare>
#include <string>

#include "harness/base/files.hpp"
#include "harness/base/named_enum.hpp"

namespace assay {

using WallTime = std::chrono::system_clock::time_point;

/// What of a path a test depends on.
enum class Access {
  code,       ///< some of the functions in a Python file
  file,       ///< all of a file
  folder,     ///< the names in a folder
  existence,  ///< only whether it is there
  headers,    ///< each C++ file below a folder
};
const Words& spellings(Access);

/// Something on the disk, as it was when a test used it.
struct Input {
  Access access = Access::file;
  std::string path;
  std::string state;  ///< empty if it is not known, and then it counts as changed

  auto operator<=>(const Input&) const = default;
};

/// The input as it is now. It reads no file. If it was written after `since`, nobody can say which version
/// was used, so its state is not known. Nor is that of a file that is gone.
Input observe(Access access, const std::string& path, WallTime since = WallTime::max());

Input probed_input(const std::string& path, bool exists);

/// Copies of Python files, by their state, in which a later run finds what an edit has changed.
class SourceCopies {
 public:
  explicit SourceCopies(const fs::path& cache) : folder_(cache / "sources") {}

  /// Does nothing if the file is no longer in that state.
  void keep(const Input& code) const;

  /// Empty if there is none.
  fs::path find(const Input& code) const;

 private:
  fs::path folder_;
};

}  // namespace assay
