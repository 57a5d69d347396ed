#include "harness/table/origin.hpp"

#include "harness/base/places.hpp"

namespace assay {

const Words& spellings(CaseOrigin) {
  static const Words names{"all", "bundled", "other"};
  return names;
}

CaseOrigin origin_of(const fs::path& case_file) {
  if (case_file.empty()) return CaseOrigin::all;
  const fs::path bundled = project_folder() / "cases" / case_file.filename();
  std::error_code ignored;
  if (!fs::is_regular_file(bundled, ignored)) return CaseOrigin::other;
  const bool is_in_cases = case_file.parent_path().filename() == "cases";
  // The result comes from another machine.
  if (!fs::is_regular_file(case_file, ignored)) return is_in_cases ? CaseOrigin::bundled : CaseOrigin::other;
  // Another checkout, whose files may have been edited, has the module that the bundled cases share.
  if (is_in_cases && fs::exists(case_file.parent_path() / "_inputs.py", ignored)) return CaseOrigin::bundled;
  const bool is_copy =
      fs::file_size(case_file) == fs::file_size(bundled) && read_file(case_file) == read_file(bundled);
  return is_copy ? CaseOrigin::bundled : CaseOrigin::other;
}

}  // namespace assay
