#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
bool contains(std::string_view text, std::string_view part);
std::string replace_all(std::string text, std::string_view from, std::string_view to);

/// The pieces between separators, trimmed, without the empty ones.
std::vector<std::string> split(std::string_view text, char separator);

/// The lines without their ends (LF, CRLF or CR). A last newline opens no further line.
std::vector<std::string_view> split_lines(std::string_view text);

std::string_view first_line(std::string_view text);
std::string_view without_bom(std::string_view text);

/// Valid UTF-8 without ANSI sequences or control characters other than tab and newline, so that
/// a user's text cannot act on a terminal or break a document.
std::string printable(std::string_view text);

/// One word for a POSIX shell, quoted only where needed.
std::string shell_quote(std::string_view word);
std::string shell_join(std::span<const std::string> words);

/// The candidate that `word` is most likely a misspelling of, or "" if none is close.
std::string nearest(std::string_view word, std::span<const std::string> candidates);

/// "1 test", "2 tests".
std::string count_of(size_t count, std::string_view noun);

}  // namespace assay
