#pragma once

#include "harness/model/run_info.hpp"
#include "harness/protocol/explanation.hpp"

namespace assay {

/// An explanation, with all else that a bug report needs.
struct Answer {
  Result result;
  Finding finding;
  Explanation explanation;
  RunInfo versions;
  std::string script;  ///< that of `reduce`, or empty
  std::string script_path;
  std::string report_path;
};

/// Labels and their texts, in the order in which people read them. What is not known is left out.
std::vector<std::pair<std::string, std::string>> facts_of(const Explanation& explanation);

/// A table of the error after each kernel, or "" unless the failure is rounding.
std::string error_table(const Explanation& explanation);

/// In Markdown, ready to paste into an issue.
std::string bug_report(const Answer& answer);

/// What `explain --json` prints, and what is stored with the run.
Json json_of(const Answer& answer);

}  // namespace assay
