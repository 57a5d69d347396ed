#pragma once

#include <optional>
#include <string>

#include "harness/base/files.hpp"
#include "harness/model/result.hpp"
#include "harness/protocol/requests.hpp"

namespace assay {

/// A case at one dtype, as collected. A file that does not load, or that skips itself, stands as
/// one test under its own name.
struct Test {
  std::string case_name;
  std::string dtype;
  fs::path file;
  int line = 0;
  std::optional<Finding> load_failure;
  std::string skip_reason;
  Kinds marked_xfail;  ///< see `Result`
  bool raises = false;
  fs::path defined_in;    ///< the file that `line` is in, if it is not `file`
  std::string qualified;  ///< of a test method: "CLASS.NAME"
  Runner runner = Runner::worker;

  const fs::path& location() const { return defined_in.empty() ? file : defined_in; }
  std::string family() const { return file.stem().string(); }
};

}  // namespace assay
