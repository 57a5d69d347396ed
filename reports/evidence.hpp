#pragma once

#include <string>
#include <vector>

#include "harness/model/stored_run.hpp"

namespace assay {

/// A file of a test's folder.
struct Exhibit {
  enum class Role { source, code, command, log, diff };

  Role role = Role::code;
  std::string name;
  std::string text;
  std::string problem;  ///< why there is no text, such as "was deleted after the run"
};

/// The graphs that a result names, each with its text or its problem; and the case's source, the
/// compile command and the log where they exist. Only regular files inside the run's folder are
/// read, wherever a name or a link points.
std::vector<Exhibit> read_exhibits(const StoredRun& run, const Result& result);

/// A unified diff from the code of `before` to the code among `exhibits`. Its text is empty if they
/// differ only in what differs from run to run, such as temporary paths.
Exhibit diff_code(const StoredRun& baseline, const Result& before, const std::vector<Exhibit>& exhibits);

}  // namespace assay
