#pragma once

#include <re2/re2.h>

#include <array>
#include <optional>
#include <string_view>

namespace assay {

/// A regular expression over bytes, so that text need not be valid UTF-8.
class Pattern {
 public:
  explicit Pattern(const char* expression) : expression_(expression, RE2::Latin1) {}

  bool occurs_in(std::string_view text) const { return RE2::PartialMatch(piece(text), expression_); }
  bool matches(std::string_view text) const { return RE2::FullMatch(piece(text), expression_); }

  /// The first match and then its groups, `Count` in all.
  template <size_t Count>
  std::optional<std::array<std::string_view, Count>> find(std::string_view text) const {
    std::array<re2::StringPiece, Count> pieces;
    if (!expression_.Match(piece(text), 0, text.size(), RE2::UNANCHORED, pieces.data(), Count)) return {};
    std::array<std::string_view, Count> groups;
    for (size_t i = 0; i < Count; ++i) groups[i] = {pieces[i].data(), pieces[i].size()};
    return groups;
  }

 private:
  static re2::StringPiece piece(std::string_view text) { return {text.data(), text.size()}; }

  RE2 expression_;
};

}  // namespace assay
