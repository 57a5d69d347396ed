#include "harness/compile/kernel_cache.hpp"

#include "harness/base/hash.hpp"

namespace assay {
namespace {

std::string name_by_content(const fs::path& library) {
  return hash_of({read_file(library, 1024 * mebibyte)}) + ".so";
}

void touch(const fs::path& path) {
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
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

}  // namespace assay
