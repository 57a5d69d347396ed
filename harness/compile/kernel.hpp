#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/base/files.hpp"
#include "harness/model/outcome.hpp"

namespace assay {

/// A C++ kernel as Inductor hands it to a compiler.
struct Kernel {
  std::string source;
  std::vector<std::string> argument_types;
  std::vector<std::string> flags;  ///< Inductor's, for compiling and linking at once
};

/// A kernel that is ready to load, or why it is not.
struct Built {
  fs::path library;
  std::string symbol;  ///< const char* symbol(const Slot* arguments) returns null, or what the kernel threw

  std::optional<Kind> failure;
  std::string
      output;  ///< the compiler's. It calls the kernel's source `symbol`, and counts its lines from 1.
  double cpu_seconds = 0;
};

}  // namespace assay
