#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/base/files.hpp"
#include "harness/model/outcome.hpp"

namespace assay {

struct Driver;

/// A C++ kernel as Inductor hands it to a compiler.
struct Kernel {
  std::string source;
  std::vector<std::string> argument_types;
  std::vector<std::string> flags;  ///< Inductor's, for compiling and linking at once
  bool only_headers = false;       ///< the source is #include lines, and the test is that they compile
};

/// A kernel that is ready to load, or why it is not.
struct Built {
  fs::path library;
  std::string symbol;  ///< const char* symbol(const Slot* arguments) returns null, or what the kernel threw
  const Driver* driver = nullptr;  ///< the builder's, for a kernel that does not load into Python
  std::string reach = "ran";       ///< how far it is to go: see `Toolchain`

  std::optional<Kind> failure;
  /// The compiler's. It calls the kernel's source `symbol`, and counts its lines from 1.
  std::string output;
  std::string message;  ///< one line from the link audit, if it has something to say
  std::string gap;      ///< what a stand-in of ours lacks, if the failure is that and no fault of PyTorch's
  double cpu_seconds = 0;

  bool is_runnable() const { return !failure && reach == "ran"; }
};

}  // namespace assay
