#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/base/files.hpp"

// Finds compilers and asks them about themselves. In a name, "a|b" is the first that is installed.
namespace assay {

struct Compiler {
  fs::path program;
  std::string problem;  ///< why it is no working gcc or clang; then the rest is empty
  std::string family;
  std::string version;
  std::string version_line;

  /// Asks the program, once, since neither its name nor its --version is reliable. For one thread only.
  static const Compiler& at(const fs::path& program);

  /// Whether "12" or "12.2" names its version. The empty text does.
  bool has_version(const std::string& wanted) const;
  bool has_openmp() const;

  /// One of its own libraries.
  std::optional<fs::path> find_library(const std::string& name) const;

  /// Flags that make clang read this compiler's standard headers in place of its own.
  std::vector<std::string> lend_headers() const;
};

/// On PATH, or else where `assay setup` installs.
std::optional<fs::path> find_tool(const std::string& name);

/// NAME and NAME-VERSION in all those places, in the order of preference.
std::vector<fs::path> find_versions(const std::string& name);

}  // namespace assay
