#include "reports/escape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "harness/base/text.hpp"

namespace assay {
namespace {

std::string with_references(std::string_view text, std::string_view special) {
  std::string escaped;
  escaped.reserve(text.size());
  for (const char letter : text) {
    if (special.find(letter) == std::string_view::npos) {
      escaped += letter;
    } else {
      escaped += letter == '<'   ? "&lt;"
                 : letter == '>' ? "&gt;"
                 : letter == '&' ? "&amp;"
                                 : fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return escaped;
}

}  // namespace

std::string escape_markup(std::string_view text) { return with_references(printable(text), "<>&\"'"); }

void append_script_string(std::string& script, std::string_view text) {
  const std::string clean = printable(text);
  script += '"';
  // strcspn is several times as quick as find_first_of, and printable leaves no NUL to stop it early.
  for (const char* rest = clean.c_str();; ++rest) {
    const size_t plain = std::strcspn(rest, "\"\\\n<");
    script.append(rest, plain);
    rest += plain;
    if (*rest == '\0') break;
    script += *rest == '<' ? "\\x3c" : *rest == '\n' ? "\\n" : *rest == '"' ? "\\\"" : "\\\\";
  }
  script += '"';
}

std::string markdown_code(std::string_view text) {
  std::string line = printable(text);
  std::ranges::replace(line, '\n', ' ');
  if (!line.empty() && line.find_first_of("`|<>\\") == std::string::npos) return "`" + line + "`";
  return "<code>" + with_references(line, "<>&`|\\*_~[]!$:@.") + "</code>";
}

}  // namespace assay
