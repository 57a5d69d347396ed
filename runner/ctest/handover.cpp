#include "runner/ctest/handover.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/model/result_json.hpp"
#include "harness/model/stored_run.hpp"
#include "harness/store/output.hpp"

namespace assay {
namespace {

/// A process id is used again, but not with the same start time.
std::string parent_identity() {
  const std::string status = read_file(fmt::format("/proc/{}/stat", ::getppid()));
  constexpr size_t start_time = 19;  // Counted from the field after the name.
  return fmt::format("{}-{}", ::getppid(), split(status.substr(status.rfind(')') + 1), ' ').at(start_time));
}

}  // namespace

Handover::Handover(const fs::path& folder) : folder_(folder / "handover" / parent_identity()) {}

void Handover::clear() const { fs::remove_all(folder_.parent_path()); }

void Handover::leave(const std::string& test, const std::vector<Result>& results) const {
  std::string lines;
  for (const Result& result : results) lines += to_text(result) + '\n';
  write_file(folder_ / file_name_for(test), lines);
}

std::optional<std::vector<Result>> Handover::take(const std::string& test) const {
  const fs::path file = folder_ / file_name_for(test);
  if (!fs::exists(file)) return std::nullopt;
  StoredRun run;
  parse_results(read_file(file), file, run);
  fs::remove(file);
  return run.results;
}

}  // namespace assay
