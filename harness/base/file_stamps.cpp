#include "harness/base/file_stamps.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include "harness/base/hash.hpp"

namespace assay {

std::string stamp_of(std::span<const std::string> files) {
  std::string stamps;
  for (const auto& file : files) {
    struct stat status{};
    ::stat(file.c_str(), &status);
    // The change time, unlike the modification time, cannot be set back.
    stamps += fmt::format("{} {} {} {}.{}\n", file, status.st_ino, status.st_size, status.st_ctim.tv_sec,
                          status.st_ctim.tv_nsec);
  }
  return hash_of({stamps});
}

}  // namespace assay
