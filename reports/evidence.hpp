#pragma once

#include <string>
#include <vector>

#include "harness/model/stored_run.hpp"

namespace assay {

/// A file of a test's folder.
struct Exhibit {
  enum class Role { source, code, command, log };

  Role role = Role::code;
  std::string name;
  std::string text;
  std::string problem;  ///< why there is no text, such as "was deleted after the run"
};

/// The graphs that a result names, each with its text or its problem.
/// Only regular files inside the run's folder are read, wherever a name or a link points.
std::vector<Exhibit> read_code(const StoredRun& run, const Result& result);

/// Those, and the case's source, the compile command and the log where they exist.
std::vector<Exhibit> read_exhibits(const StoredRun& run, const Result& result);

}  // namespace assay
