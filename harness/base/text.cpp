#include "harness/base/text.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>

namespace assay {
namespace {

/// The length of the well-formed UTF-8 sequence that starts `text`, or 0.
size_t utf8_length(std::string_view text) {
  const auto byte = [&](size_t at) { return static_cast<unsigned char>(text[at]); };
  const unsigned lead = byte(0);
  if (lead < 0x80) return 1;
  const size_t length = lead < 0xc2 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : lead < 0xf5 ? 4 : 0;
  if (length == 0 || length > text.size()) return 0;
  // The second byte's range rules out overlong forms, surrogates and values past U+10FFFF.
  const unsigned low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const unsigned high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (byte(1) < low || byte(1) > high) return 0;
  for (size_t at = 2; at < length; ++at) {
    if ((byte(at) & 0xc0) != 0x80) return 0;
  }
  return length;
}

constexpr auto is_plain = [](char letter) { return (letter >= ' ' && letter <= '~') || letter == '\n'; };

bool is_control(std::string_view character) {
  const auto lead = static_cast<unsigned char>(character[0]);
  if (lead == 0xc2) return static_cast<unsigned char>(character[1]) < 0xa0;
  return (lead < 0x20 && lead != '\t' && lead != '\n') || lead == 0x7f;
}

/// The length of the ANSI control sequence that starts `text`, or 0.
size_t ansi_length(std::string_view text) {
  if (!text.starts_with("\x1b[")) return 0;
  const size_t last = text.find_first_not_of("0123456789;:?", 2);
  return last != std::string_view::npos && text[last] >= '@' && text[last] <= '~' ? last + 1 : 0;
}

/// Edits between two words, where swapping neighbours counts as one.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
  for (size_t j = 0; j <= b.size(); ++j) row[j] = j;
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n\f\v";
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    if (const auto piece = trim(text.substr(0, end)); !piece.empty()) pieces.emplace_back(piece);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  size_t newline = text.find('\n');
  for (size_t start = 0; start < text.size();) {
    if (newline < start) newline = text.find('\n', start);
    std::string_view line = text.substr(start, newline - start);
    line = line.substr(0, line.find('\r'));
    lines.push_back(line);
    start += line.size();
    start += text.substr(start).starts_with("\r\n") ? 2 : 1;
  }
  return lines;
}

std::string_view first_line(std::string_view text) { return text.substr(0, text.find_first_of("\r\n")); }

std::string_view without_bom(std::string_view text) {
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

std::string printable(std::string_view text) {
  std::string clean;
  clean.reserve(text.size());
  while (!text.empty()) {
    // Whole stretches of plain ASCII at once: a report passes all emitted code through here.
    const size_t plain = std::ranges::find_if_not(text, is_plain) - text.begin();
    clean += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) break;
    size_t length = ansi_length(text);
    if (length == 0) {
      length = utf8_length(text);
      const std::string_view character = text.substr(0, length);
      if (length == 0 || character == "\ufffe" || character == "\uffff") {
        clean += "\ufffd";
      } else if (!is_control(character)) {
        clean += character;
      }
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return clean;
}

std::string shell_quote(std::string_view word) {
  static const RE2 plain("[A-Za-z0-9_@%+=:,./-]+");
  std::string text(word);
  return RE2::FullMatch(text, plain) ? text : "'" + replace_all(text, "'", R"('\'')") + "'";
}

std::string shell_join(std::span<const std::string> words) {
  std::string command;
  for (const auto& word : words) command += (command.empty() ? "" : " ") + shell_quote(word);
  return command;
}

std::string nearest(std::string_view word, std::span<const std::string> candidates) {
  const std::string wanted = to_lower(word);
  size_t limit = std::clamp<size_t>((word.size() + 1) / 3, 1, 6) + 1;
  std::string best;
  for (const auto& candidate : candidates) {
    if (std::max(candidate.size(), word.size()) - std::min(candidate.size(), word.size()) >= limit) continue;
    if (const size_t distance = edit_distance(wanted, to_lower(candidate)); distance < limit) {
      limit = distance;
      best = candidate;
    }
  }
  return best;
}

std::string count_of(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace assay
