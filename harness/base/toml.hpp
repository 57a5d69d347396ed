#pragma once

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <string>
#include <string_view>

#include "harness/base/files.hpp"

namespace assay {

/// Reads the text of `file`. A fault in it is an Error that names the line, with `syntax` as its hint.
toml::table parse_toml(std::string_view text, const fs::path& file, const std::string& syntax);

}  // namespace assay
