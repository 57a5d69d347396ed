#include "harness/base/toml.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/base/error.hpp"

namespace assay {

toml::table parse_toml(std::string_view text, const fs::path& file, const std::string& syntax) {
  const auto error_at = [&](size_t line, std::string_view cause, const std::string& hint) {
    return Error(fmt::format("{}:{}: {}", display_path(file), line, cause), hint);
  };
  if (text.find('\0') != std::string_view::npos) throw error_at(1, "this is not UTF-8", "Save it as UTF-8.");

  // toml++ limits how deep values nest, but not keys, and it walks the tables by recursion.
  static const RE2 long_key(R"(((?:\.[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*){16}))",
                            RE2::Latin1);
  if (re2::StringPiece key; RE2::PartialMatch({text.data(), text.size()}, long_key, &key)) {
    const std::string_view before = text.substr(0, key.data() - text.data());
    throw error_at(1 + std::ranges::count(before, '\n'), "a key has more than the limit of 16 parts", syntax);
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw error_at(error.source().begin.line, error.description(), syntax);
  }
}

}  // namespace assay
