#pragma once

#include <atomic>

#include "harness/base/files.hpp"

// The cache is a folder that is assay's as a whole, so any code may make a subfolder in it. Each entry of a
// subfolder is evicted by its modification time: touch an entry when it is used, and expect it to vanish
// between runs.
namespace assay {

/// The cache in a folder that the user named, which may hold anything: `named`/assay-cache, made and tagged
/// if need be. It takes over what assay 0.1 provably left in `named`. A folder that has the tag is a cache
/// itself.
fs::path claim_cache_in(const fs::path& named);

/// Keeps a cache within its limit. A run holds one for as long as it uses the cache.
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
