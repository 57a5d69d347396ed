#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "harness/base/files.hpp"

namespace assay {

/// Compiled kernels by key. A library is named by the hash of its bytes, so a damaged one is a miss.
/// Threads and runs may share a folder.
class KernelCache {
 public:
  explicit KernelCache(fs::path folder) : folder_(std::move(folder)) {}

  std::optional<fs::path> find(const std::string& key);

  /// Moves in a library, from the same disk, that holds the kernels with these keys.
  fs::path store(const fs::path& library, std::span<const std::string> keys);

 private:
  bool is_sound(const std::string& name);

  fs::path folder_;
  std::mutex mutex_;
  std::map<std::string, bool> soundness_;
};

}  // namespace assay
