#pragma once

#include <string>
#include <string_view>

// Each of these drops what `printable` drops, and makes the rest mean only itself.
namespace assay {

/// For an element or a quoted attribute of XML or HTML.
std::string escape_markup(std::string_view text);

/// Adds a quoted string of JavaScript. It has no '<', so it is harmless even if a tool inlines the script.
void append_script_string(std::string& script, std::string_view text);

/// One line of code in Markdown, fit for a table's cell. As code, it mentions nobody and links nowhere.
std::string markdown_code(std::string_view text);

}  // namespace assay
