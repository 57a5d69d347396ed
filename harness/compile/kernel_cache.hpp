#pragma once

#include <atomic>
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

/// Keeps a cache folder within its limit. A run holds one for as long as it uses the folder.
class CacheLease {
 public:
  /// Removes what was used longest ago until `limit` bytes are left, unless another run holds a lease.
  CacheLease(fs::path cache, size_t limit);
  CacheLease(const CacheLease&) = delete;
  CacheLease& operator=(const CacheLease&) = delete;
  /// Does so again, if the run has added to the folder.
  ~CacheLease();

  void note_growth() { has_grown_ = true; }

 private:
  void trim() const;

  fs::path cache_;
  size_t limit_;
  std::atomic<bool> has_grown_ = false;
  Descriptor lock_;
};

}  // namespace assay
