#include "harness/base/places.hpp"

#include "harness/base/process.hpp"

namespace assay {
namespace {

/// cmake/install.cmake lays it out as a checkout is.
const fs::path& installed_folder() {
  // Not `canonical`, which fails once a build has replaced the program.
  static const fs::path folder =
      fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "share/assay";
  return folder;
}

}  // namespace

bool is_installed() { return fs::exists(installed_folder() / "cases"); }

bool is_in_installation(const fs::path& path) {
  return is_installed() &&
         lies_in(fs::weakly_canonical(fs::absolute(path)), fs::canonical(installed_folder()));
}

fs::path project_folder() { return is_installed() ? installed_folder() : ASSAY_SOURCE_DIR; }

fs::path working_folder() { return is_installed() ? fs::current_path() : project_folder(); }

fs::path home_folder() {
  for (const auto& [variable, below] :
       {std::pair{"ASSAY_HOME", "."}, {"XDG_CACHE_HOME", "assay"}, {"HOME", ".cache/assay"}}) {
    const std::string folder = environment_value(variable);
    if (!folder.empty()) return (fs::absolute(folder) / below).lexically_normal();
  }
  return working_folder() / ".cache/assay";
}

}  // namespace assay
