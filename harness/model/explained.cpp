#include "harness/model/explained.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/places.hpp"
#include "harness/base/text.hpp"

namespace assay {

std::string explain_command_for(const Result& result, const fs::path& out) {
  const auto has_no_cause = [](Kind kind) {
    return kind == Kind::case_error || (is_about_dynamic_code(kind) && kind != Kind::recompiles);
  };
  if (std::ranges::all_of(result.failures, has_no_cause)) return "";
  const Configuration& under = result.configuration;
  Words words{"assay", "explain", result.case_name};
  if (!under.dtype.empty()) words.insert(words.end(), {"--dtype", under.dtype});
  if (under.device == "cpu" && !under.toolchain.empty())
    words.insert(words.end(), {"--toolchain", under.toolchain});
  if (!out.empty() && fs::absolute(out).lexically_normal() != working_folder() / "generated")
    words.insert(words.end(), {"--out", display_path(out)});
  return shell_join(words);
}

std::string explanation_name(const Result& result) {
  return fmt::format("explanation-{}.json", result.configuration.toolchain);
}

}  // namespace assay
