#include "harness/changes/inputs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "harness/base/hash.hpp"

namespace assay {
namespace {

/// The change time, unlike the modification time, cannot be set back.
WallTime change_time(const struct stat& status) {
  const auto time =
      std::chrono::seconds(status.st_ctim.tv_sec) + std::chrono::nanoseconds(status.st_ctim.tv_nsec);
  return WallTime(std::chrono::duration_cast<WallTime::duration>(time));
}

std::string stamp_in(const struct stat& status) {
  return fmt::format("{:x}-{:x}-{:x}", status.st_ino, status.st_size,
                     change_time(status).time_since_epoch().count());
}

/// Sorted, and without Python's own cache.
Words names_in(const std::string& folder) {
  Words names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
    names.push_back(entry->path().native().substr(entry->path().native().rfind('/') + 1));
  std::erase(names, "__pycache__");
  std::ranges::sort(names);
  return names;
}

class HeaderWalk {
 public:
  explicit HeaderWalk(WallTime since) : since_(since) {}

  std::string state_of(const std::string& folder) {
    add_folder(folder);
    return is_known_ ? hash_of({stamps_}) : "";
  }

 private:
  /// The standard library's headers have no ending.
  static bool may_be_header(std::string_view name) {
    constexpr std::array endings{".h",   ".hh",  ".hpp", ".hxx", ".inc", ".inl", ".ipp",
                                 ".tcc", ".cuh", ".def", ".c",   ".cc",  ".cpp"};
    return name.find('.') == std::string_view::npos ||
           std::ranges::any_of(endings, [&](const char* ending) { return name.ends_with(ending); });
  }

  void add_folder(const std::string& folder) {
    const Words names = names_in(folder);
    // -I may name a project's top folder, with the output of its runs below.
    if (std::ranges::binary_search(names, ".assay-files")) return;
    for (const std::string& name : names) {
      if (name.starts_with('.')) continue;
      const std::string path = fmt::format("{}/{}", folder, name);
      struct stat status{};
      if (::stat(path.c_str(), &status) != 0) continue;
      if (S_ISDIR(status.st_mode)) {
        if (visited_.emplace(status.st_dev, status.st_ino).second) add_folder(path);
      } else if (may_be_header(name)) {
        stamps_.append(path).append(stamp_in(status));
        is_known_ = is_known_ && change_time(status) <= since_;
      }
    }
  }

  WallTime since_;
  std::string stamps_;
  std::set<std::pair<dev_t, ino_t>> visited_;
  bool is_known_ = true;
};

}  // namespace

const Words& spellings(Access) {
  static const Words names{"code", "file", "folder", "existence", "headers"};
  return names;
}

Input observe(Access access, const std::string& path, WallTime since) {
  if (access == Access::headers) return {access, path, HeaderWalk(since).state_of(path)};
  struct stat status{};
  const bool exists = ::stat(path.c_str(), &status) == 0;
  if (access == Access::existence) return probed_input(path, exists);
  if (!exists || change_time(status) > since) return {access, path};
  if (access == Access::folder)
    return {access, path, hash_of({fmt::format("{}", fmt::join(names_in(path), "/"))})};
  return {access, path, stamp_in(status)};
}

Input probed_input(const std::string& path, bool exists) {
  return {Access::existence, path, exists ? "present" : "absent"};
}

void SourceCopies::keep(const Input& code) const {
  if (code.state.empty()) return;
  const fs::path copy = folder_ / hash_of({code.path, code.state});
  // The cache drops what was used longest ago.
  std::error_code missing;
  fs::last_write_time(copy, fs::file_time_type::clock::now(), missing);
  if (!missing) return;
  // A copy that fails costs only precision: the next edit then counts for the whole file.
  const fs::path draft = fmt::format("{}.{}", copy.string(), ::getpid());
  std::error_code failed;
  fs::create_directories(folder_, failed);
  fs::copy_file(code.path, draft, fs::copy_options::overwrite_existing, failed);
  if (!failed && observe(code.access, code.path) == code) fs::rename(draft, copy, failed);
  fs::remove(draft, failed);
}

fs::path SourceCopies::find(const Input& code) const {
  const fs::path copy = folder_ / hash_of({code.path, code.state});
  return !code.state.empty() && fs::exists(copy) ? copy : fs::path();
}

}  // namespace assay
