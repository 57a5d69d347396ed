#include "harness/base/text.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "harness/base/json.hpp"

namespace assay {
namespace {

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
  // A report passes all emitted code through here, and nearly all of that is plain ASCII.
  const auto is_plain = [](char byte) {
    return (byte >= ' ' && byte <= '~') || byte == '\n' || byte == '\t';
  };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  static const RE2 control(R"(\x1b\[[0-9;:?]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x{9f}])");
  static const RE2 not_in_xml(R"([\x{fffe}\x{ffff}])");
  auto clean = Json::parse(to_text(text)).get<std::string>();  // This replaces what is not UTF-8.
  RE2::GlobalReplace(&clean, control, "");
  RE2::GlobalReplace(&clean, not_in_xml, "\ufffd");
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
  // These are far from the name that is meant, and may be near another: "gpu" is one letter from "cpu".
  static const std::map<std::string, std::string> other_names{
      {"gpu", "cuda"},      {"fp16", "float16"}, {"half", "float16"},   {"bf16", "bfloat16"},
      {"fp32", "float32"},  {"fp64", "float64"}, {"double", "float64"}, {"g++", "gcc"},
      {"clang++", "clang"}, {"msvc", "clang-cl"}};
  if (const auto meant = other_names.find(wanted);
      meant != other_names.end() && std::ranges::count(candidates, meant->second) > 0)
    return meant->second;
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
