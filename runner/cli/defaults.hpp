#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/base/error.hpp"
#include "harness/base/files.hpp"

namespace assay {

/// assay.toml: values for the options that a command line leaves out. docs/reference.md describes it.
struct Defaults {
  struct Setting {
    std::string key;                  ///< an option's name, in lower case and without its leading dashes
    std::vector<std::string> values;  ///< as they would be typed
    size_t line = 0;
  };

  fs::path file;  ///< empty if there is none
  std::vector<Setting> settings;

  /// From $ASSAY_CONFIG, or else the nearest assay.toml in the working folder or above it.
  static Defaults load();
  static Defaults parse(std::string_view text, const fs::path& file);

  /// A path that the file gives, as seen from the working folder.
  std::string resolve(const std::string& path) const;

  Error error_at(size_t line, std::string_view cause, std::string hint) const;
};

}  // namespace assay
