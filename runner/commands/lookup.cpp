#include "runner/commands/lookup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"
#include "harness/model/vocabulary.hpp"
#include "harness/table/name.hpp"

namespace assay {

std::vector<Result> results_named(const std::string& name, const StoredRun& run) {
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
  if (!found.empty()) return found;
  std::set<std::string> names;
  for (const Result& result : run.results) names.insert(result.case_name);
  const std::string guess = nearest(parts.case_name, Words(names.begin(), names.end()));
  throw Error(fmt::format("the run in {} has no test '{}'", display_path(run.folder), name),
              guess.empty() ? fmt::format("Run it first: assay run -k {}", shell_quote(name))
                            : fmt::format("Did you mean {}?", guess));
}

}  // namespace assay
