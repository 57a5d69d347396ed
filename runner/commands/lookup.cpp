#include "runner/commands/lookup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"
#include "harness/model/vocabulary.hpp"
#include "harness/store/previous_runs.hpp"
#include "harness/table/name.hpp"
#include "runner/commands/suites.hpp"

namespace assay {
namespace {

std::vector<Result> find_results(const std::string& name, const StoredRun& run) {
  std::vector<Result> found;
  std::ranges::copy_if(run.results, std::back_inserter(found),
                       [&](const Result& result) { return result.case_name == name; });
  const SuiteName parts = parse_suite_name(name).value_or(SuiteName{name});
  if (found.empty()) {
    std::ranges::copy_if(run.results, std::back_inserter(found), [&](const Result& result) {
      return result.case_name == parts.case_name &&
             (parts.device.empty() || result.configuration.device == parts.device);
    });
  }
  return found;
}

/// A command that shows the test in the latest of the replaced runs that has it, or "".
std::string command_for_previous_run(const std::string& name, const fs::path& out) {
  for (const fs::path& folder : previous_runs(out)) {
    try {
      if (find_results(name, load_run(folder)).empty()) continue;
    } catch (const Error&) {
      continue;
    }
    return fmt::format("assay show {} --run {}", shell_quote(name), shell_quote(display_path(folder)));
  }
  return "";
}

}  // namespace

std::vector<Result> results_named(const std::string& name, const StoredRun& run) {
  if (std::vector<Result> found = find_results(name, run); !found.empty()) return found;
  const std::string cause = fmt::format("the run in {} has no test '{}'", display_path(run.folder), name);
  if (const std::string command = command_for_previous_run(name, run.folder); !command.empty())
    throw Error(cause, "A previous run has it: " + command);
  std::set<std::string> names;
  for (const Result& result : run.results) names.insert(result.case_name);
  const std::string guess =
      nearest(parse_suite_name(name).value_or(SuiteName{name}).case_name, Words(names.begin(), names.end()));
  throw Error(cause, guess.empty() ? fmt::format("Run it first: assay run -k {}", shell_quote(name))
                                   : fmt::format("Did you mean {}?", guess));
}

Test test_behind(const Result& result, const StoredRun& run) {
  if (result.calls && result.saved_call.empty()) {
    throw Error(fmt::format("no call of {} was saved", result.case_name),
                fmt::format("assay saves a call only when it fails. See `assay show {}`.",
                            shell_quote(result.case_name)));
  }
  return {.case_name = result.case_name,
          .dtype = result.configuration.dtype,
          .file = result.calls ? fs::absolute(run.folder / result.folder / result.saved_call)
                               : current_place_of(result.file_to_run())};
}

}  // namespace assay
