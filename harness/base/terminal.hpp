#pragma once

#include <cstdio>
#include <string>
#include <string_view>

// All that a user sees goes through here, and through `printable` on its way.
namespace assay {

enum class Style { plain, bold, dim, red, green, yellow, cyan };

/// Whether a person watches the stream, so that it may be redrawn.
bool is_terminal(std::FILE* stream);
int terminal_width();

/// Writes text as it is given, with no newline added. Styles show on a terminal unless NO_COLOR is set.
void print(std::string_view text, Style style = Style::plain, std::FILE* stream = stdout);
void print_line(std::string_view text = "", Style style = Style::plain, std::FILE* stream = stdout);

/// To stderr, as "assay: warning: ..." and "assay: error: ...".
void print_warning(std::string_view text);
void print_error(std::string_view cause, std::string_view hint);

/// Replaces the line that the cursor is on; "" erases it. For terminals only.
void redraw_line(std::string_view text);

/// Each line of `text` behind `margin`.
std::string indent(std::string_view text, std::string_view margin);

}  // namespace assay
