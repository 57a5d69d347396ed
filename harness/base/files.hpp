#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "harness/base/descriptor.hpp"

// Each function here throws an Error that names the file and the cause.
namespace assay {

namespace fs = std::filesystem;

constexpr size_t mebibyte = size_t{1} << 20;

/// The bytes of a file. One that is larger than `limit` is refused before it is read.
std::string read_file(const fs::path& path, size_t limit = 64 * mebibyte);

/// Replaces a file atomically, keeping its mode and any link that leads to it. Makes its folder.
void replace_file(const fs::path& path, std::string_view content);

/// Writes a file that can be made again, such as a log: quicker, but not atomic. Makes its folder.
void write_file(const fs::path& path, std::string_view content);

void make_folder(const fs::path& path);

/// Empties or creates a file and returns it open for `write_all`.
Descriptor create_file(const fs::path& path);
void write_all(const Descriptor& file, std::string_view content, const fs::path& path);

/// Holds an exclusive lock until it is closed. Without `wait`, a taken lock gives an empty result.
Descriptor lock_file(const fs::path& path, bool wait);

/// The path as a user would type it here: relative if it lies below the working directory.
std::string display_path(const fs::path& path);

/// Whether `path` is `folder` or lies below it, by their names alone: links and ".." are not resolved.
bool lies_in(const fs::path& path, const fs::path& folder);

/// A new folder that goes with its owner.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const fs::path& parent = fs::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace assay
