#pragma once

#include <algorithm>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/check/source.hpp"

namespace assay {

struct Token {
  /// In Python, a statement begins with a token that holds a newline and the indentation.
  std::string_view text;
  int line = 0;   ///< an index into the graph's `lines`
  int reach = 0;  ///< for an opening bracket, how far ahead its partner is; else 0

  bool is(std::string_view other) const { return text == other; }
  bool is_any(std::initializer_list<std::string_view> others) const {
    return std::ranges::find(others, text) != others.end();
  }
  bool is_name() const;
  bool is_newline() const { return text.starts_with('\n'); }
};

/// The helpers below accept any span, even one that cuts through a pair of brackets.
using Tokens = std::span<const Token>;

/// Drops comments, and pairs brackets, those of templates too. A preprocessor line is one token.
std::vector<Token> tokenise(const Section& section);

/// The token at `index`, or an empty one if there is none. The one before the first is empty too.
const Token& token_at(Tokens tokens, size_t index);

/// The index after a token, or after the brackets that it opens.
size_t step_over(Tokens tokens, size_t index);

/// What stands between the bracket at `index` and its partner.
Tokens inside(Tokens tokens, size_t index);

/// The index of the first of `texts` outside all brackets, or the size.
size_t find_outer(Tokens tokens, std::initializer_list<std::string_view> texts);
size_t find_assignment(Tokens tokens);
bool has_outer(Tokens tokens, std::initializer_list<std::string_view> texts);

/// The pieces between separators outside all brackets. An empty last piece is left out.
std::vector<Tokens> split_outer(Tokens tokens, std::string_view separator);

/// An expression on one line, without casts and integer suffixes.
std::string to_source(Tokens tokens);

}  // namespace assay
