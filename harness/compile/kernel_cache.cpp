#include "harness/compile/kernel_cache.hpp"

#include <sys/file.h>

#include <algorithm>
#include <vector>

#include "harness/base/hash.hpp"

namespace assay {
namespace {

constexpr const char* lease_file = "lease.lock";

std::string name_by_content(const fs::path& library) {
  return hash_of({read_file(library, 1024 * mebibyte)}) + ".so";
}

void touch(const fs::path& path) {
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
}

size_t size_on_disk(const fs::directory_entry& entry) {
  constexpr size_t block = 4096;
  std::error_code ignored;
  if (!entry.is_directory()) return entry.is_regular_file() ? (entry.file_size() / block + 1) * block : 0;
  size_t size = 0;
  for (const auto& part : fs::directory_iterator(entry, ignored)) size += size_on_disk(part);
  return size;
}

void evict(const fs::path& cache, size_t limit) {
  struct Item {
    fs::file_time_type used;
    size_t size;
    fs::path path;
  };
  std::vector<Item> items;
  std::error_code ignored;
  // Only folders of ours: --cache-dir may name one that holds more.
  for (const char* folder :
       {"headers", "probes", "drivers", "kernels/keys", "kernels/libraries", "kernels/triton", "inductor"}) {
    for (const auto& entry : fs::directory_iterator(cache / folder, ignored)) {
      items.push_back({entry.last_write_time(ignored), size_on_disk(entry), entry.path()});
    }
  }
  std::ranges::sort(items, std::greater(), &Item::used);
  size_t total = 0;
  for (const auto& item : items) {
    total += item.size;
    if (total > limit) fs::remove_all(item.path, ignored);
  }
  fs::remove_all(cache / "assay-scratch", ignored);  // What killed runs left.
}

}  // namespace

std::optional<fs::path> KernelCache::find(const std::string& key) {
  const fs::path entry = folder_ / "keys" / key;
  if (!fs::exists(entry)) return std::nullopt;
  const std::string name = read_file(entry);
  if (!is_sound(name)) return std::nullopt;
  touch(entry);
  return folder_ / "libraries" / name;
}

fs::path KernelCache::store(const fs::path& library, std::span<const std::string> keys) {
  const std::string name = name_by_content(library);
  fs::path stored = folder_ / "libraries" / name;
  make_folder(stored.parent_path());
  fs::rename(library, stored);
  const std::lock_guard lock(mutex_);
  soundness_[name] = true;
  // Not atomic, and need not be: half a name names no library.
  for (const auto& key : keys) write_file(folder_ / "keys" / key, name);
  return stored;
}

bool KernelCache::is_sound(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = soundness_.emplace(name, false);
  const fs::path library = folder_ / "libraries" / name;
  if (std::error_code ignored; is_new && fs::is_regular_file(library, ignored)) {
    known->second = name_by_content(library) == name;
    touch(library);
  }
  return known->second;
}

CacheLease::CacheLease(fs::path cache, size_t limit) : cache_(std::move(cache)), limit_(limit) {
  trim();
  lock_ = create_file(cache_ / lease_file);
  ::flock(lock_.get(), LOCK_SH);
}

CacheLease::~CacheLease() {
  lock_.close();
  try {
    if (has_grown_) trim();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
    // The next run tries again, and says what is wrong.
  }
}

void CacheLease::trim() const {
  if (const Descriptor alone = lock_file(cache_ / lease_file, false)) evict(cache_, limit_);
}

}  // namespace assay
