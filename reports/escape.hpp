#pragma once

#include <string>
#include <string_view>

// Each of these drops what `printable` drops, and makes the rest mean only itself.
namespace assay {

/// For an element or a quoted attribute of XML or HTML.
std::string escape_markup(std::string_view text);

/// One line of code in Markdown, fit for a table's cell. As code, it mentions nobody and links nowhere.
std::string markdown_code(std::string_view text);

}  // namespace assay
