#include "harness/compile/cache_folder.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/file.h>

#include <algorithm>
#include <vector>

#include "harness/base/error.hpp"
#include "harness/base/hash.hpp"

namespace assay {
namespace {

constexpr const char* lease_file = "lease.lock";

// Backup programs leave out a folder with this file: https://bford.info/cachedir/
constexpr const char* tag_file = "CACHEDIR.TAG";
constexpr std::string_view tag_text =
    "Signature: 8a477f597d28d172789f06886806bc55\n# assay's cache. assay may delete anything in this "
    "folder.\n";

bool has_tag(const fs::path& folder) {
  std::error_code ignored;
  return fs::file_size(folder / tag_file, ignored) == tag_text.size() &&
         read_file(folder / tag_file) == tag_text;
}

/// Makes a tagged folder in one step, so that no other run sees it untagged. Fails if it is there and holds
/// anything.
bool make_cache(const fs::path& cache) {
  const TemporaryFolder scratch(cache.parent_path());
  write_file(scratch.path() / "cache" / tag_file, tag_text);
  std::error_code ignored;
  fs::rename(scratch.path() / "cache", cache, ignored);
  return has_tag(cache);
}

std::vector<fs::directory_entry> entries_in(const fs::path& folder) {
  std::error_code ignored;
  if (fs::is_symlink(folder, ignored)) return {};
  return {fs::directory_iterator(folder, ignored), fs::directory_iterator()};
}

/// Whether assay 0.1 wrote this entry of one of its subfolders. Users' files can have such names, but not
/// such content.
bool is_from_first_release(const std::string& subfolder, const fs::directory_entry& entry) {
  static const RE2 key("[0-9a-f]{32}"), library(R"([0-9a-f]{32}\.so)");
  const std::string name = entry.path().filename();
  if (entry.is_symlink()) return false;
  if (subfolder == "kernels/libraries") {
    return RE2::FullMatch(name, library) && entry.is_regular_file() &&
           name == hash_of({read_file(entry, 1024 * mebibyte)}) + ".so";
  }
  if (!RE2::FullMatch(name, key)) return false;
  if (subfolder == "kernels/keys")
    return entry.is_regular_file() && entry.file_size() < 64 && RE2::FullMatch(read_file(entry), library);
  const auto holds = [&](const char* file) { return fs::is_regular_file(entry.path() / file); };
  return entry.is_directory() && holds("lock") && (holds("prefix.h") || holds("probe.cpp") || holds("stamp"));
}

/// assay 0.1 kept its subfolders right in the folder that the user named, beside its lock.
void take_over(const fs::path& named, const fs::path& cache) {
  if (!fs::is_regular_file(named / lease_file)) return;
  const Descriptor alone = lock_file(named / lease_file, false);
  if (!alone) return;
  for (const char* subfolder : {"headers", "probes", "drivers", "kernels/keys", "kernels/libraries"}) {
    for (const auto& entry : entries_in(named / subfolder)) {
      if (!is_from_first_release(subfolder, entry)) continue;
      make_folder(cache / subfolder);
      std::error_code ignored;
      fs::rename(entry, cache / subfolder / entry.path().filename(), ignored);
    }
  }
}

size_t size_on_disk(const fs::directory_entry& entry) {
  constexpr size_t block = 4096;
  std::error_code error;
  if (entry.is_symlink(error)) return 0;
  if (!entry.is_directory(error)) {
    const size_t size = entry.file_size(error);
    return error ? 0 : (size / block + 1) * block;
  }
  size_t size = 0;
  for (const auto& part : entries_in(entry)) size += size_on_disk(part);
  return size;
}

void evict(const fs::path& cache, size_t limit) {
  struct Item {
    fs::file_time_type used;
    size_t size;
    fs::path path;
  };
  std::error_code ignored;
  fs::remove_all(cache / "assay-scratch", ignored);  // What killed runs left.
  std::vector<Item> items;
  for (const fs::path& parent : {cache, cache / "kernels"}) {
    for (const auto& subfolder : entries_in(parent)) {
      if (subfolder.path() == cache / "kernels") continue;
      for (const auto& entry : entries_in(subfolder))
        items.push_back({entry.last_write_time(ignored), size_on_disk(entry), entry.path()});
    }
  }
  std::ranges::sort(items, std::greater(), &Item::used);
  size_t total = 0;
  for (const auto& item : items) {
    total += item.size;
    if (total > limit) fs::remove_all(item.path, ignored);
  }
}

}  // namespace

fs::path claim_cache_in(const fs::path& named) {
  if (has_tag(named)) return named;
  fs::path cache = named / "assay-cache";
  if (has_tag(cache)) return cache;
  if (!make_cache(cache)) {
    throw Error(fmt::format("{} is where the cache would go, but assay did not make it", display_path(cache)),
                "Move it away, or name another --cache-dir.");
  }
  take_over(named, cache);
  return cache;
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
