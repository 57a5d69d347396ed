#include "harness/base/places.hpp"

#include "harness/base/process.hpp"

namespace assay {

fs::path project_folder() { return ASSAY_SOURCE_DIR; }

fs::path home_folder() {
  for (const auto& [variable, below] :
       {std::pair{"ASSAY_HOME", "."}, {"XDG_CACHE_HOME", "assay"}, {"HOME", ".cache/assay"}}) {
    const std::string folder = environment_value(variable);
    if (!folder.empty()) return (fs::absolute(folder) / below).lexically_normal();
  }
  return project_folder() / ".cache/assay";
}

}  // namespace assay
