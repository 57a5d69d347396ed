#include "harness/base/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "harness/base/error.hpp"

namespace assay {
namespace {

[[noreturn]] void fail(std::string_view action, const fs::path& path, int cause = errno) {
  const bool full = cause == ENOSPC || cause == EDQUOT;
  const bool denied = cause == EACCES || cause == EROFS || cause == EPERM;
  throw Error(fmt::format("cannot {} {}: {}", action, display_path(path), std::strerror(cause)),
              full     ? "Free some space, or name a folder on another disk."
              : denied ? "Check its permissions, or name another place."
                       : "Check the path.");
}

Descriptor open_for_writing(const fs::path& path, int flags) {
  make_folder(path.parent_path());
  Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666));
  if (!file) fail("write", path);
  return file;
}

}  // namespace

std::string read_file(const fs::path& path, size_t limit) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) fail("read", path);
  const auto refuse_past_limit = [&](size_t size) {
    if (size <= limit) return;
    throw Error(fmt::format("{} is larger than the limit of {} MiB", display_path(path), limit / mebibyte),
                "Check that it is the right file, or split it.");
  };
  refuse_past_limit(status.st_size);
  std::string content;
  content.reserve(status.st_size);
  std::array<char, 65536> buffer;
  while (const ssize_t count = ::read(file.get(), buffer.data(), buffer.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail("read", path);
    content.append(buffer.data(), count);
    refuse_past_limit(content.size());  // A pipe has no size to look at beforehand.
  }
  return content;
}

void replace_file(const fs::path& path, std::string_view content) {
  std::error_code ignored;
  const fs::path target = fs::exists(path, ignored) ? fs::canonical(path) : path;
  const fs::path draft = fmt::format("{}.{}.tmp", target.string(), ::getpid());
  try {
    const Descriptor file = create_file(draft);
    if (struct stat old{}; ::stat(target.c_str(), &old) == 0) ::fchmod(file.get(), old.st_mode);
    write_all(file, content, path);
    if (::fsync(file.get()) != 0 || ::rename(draft.c_str(), target.c_str()) != 0) fail("write", path);
  } catch (const Error&) {
    fs::remove(draft, ignored);
    throw;
  }
}

void write_file(const fs::path& path, std::string_view content) {
  write_all(create_file(path), content, path);
}

void make_folder(const fs::path& path) {
  std::error_code error;
  if (!path.empty()) fs::create_directories(path, error);
  if (error) fail("create the folder", path, error.value());
}

Descriptor create_file(const fs::path& path) { return open_for_writing(path, O_TRUNC); }

void write_all(const Descriptor& file, std::string_view content, const fs::path& path) {
  while (!content.empty()) {
    const ssize_t count = ::write(file.get(), content.data(), content.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail("write", path);
    content.remove_prefix(count);
  }
}

Descriptor lock_file(const fs::path& path, bool wait) {
  Descriptor file = open_for_writing(path, 0);
  while (::flock(file.get(), wait ? LOCK_EX : LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) return Descriptor();
    if (errno != EINTR) fail("lock", path);
  }
  return file;
}

std::string display_path(const fs::path& path) {
  std::error_code ignored;
  const fs::path relative = path.lexically_normal().lexically_relative(fs::current_path(ignored));
  return (relative.empty() || *relative.begin() == ".." ? path : relative).string();
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  make_folder(parent);
  std::string pattern = (parent / "assay-XXXXXX").string();
  if (::mkdtemp(pattern.data()) == nullptr) fail("create a folder in", parent);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace assay
