#include "harness/check/tokens.hpp"

#include <cctype>
#include <set>

#include "harness/check/pattern.hpp"

namespace assay {
namespace {

// A comment or literal that is never closed is still one token, so no text is scanned twice.
const Pattern& token_pattern(Language language) {
  static const Pattern cpp(
      R"re(^(?s:\n|//[^\n]*|/\*.*?(?:\*/|\z)|#(?:\\\n|[^\n])*|R"\(.*?(?:\)"|\z))re"
      R"re(|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|\d[\w.']*|\w+|::|->|<<=?|&&|\|\||\+\+|--|[-+*/%&|^<>=!]=|.))re");
  static const Pattern python(
      R"re(^(?s:\n[ \t]*|\\\n|#[^\n]*|'''.*?(?:'''|\z)|""".*?(?:"""|\z))re"
      R"re(|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|\d[\w.]*|\w+|//=?|<<=?|>>=?|[-+*/%&|^<>=!]=|.))re");
  return language == Language::cpp ? cpp : python;
}

bool touch(const Token& left, const Token& right) { return left.text.end() == right.text.begin(); }

/// Sets each opening bracket's reach as its partner arrives.
class Brackets {
 public:
  Brackets(std::vector<Token>& tokens, Language language) : tokens_(tokens), language_(language) {}

  bool any_open() const { return !open_.empty(); }
  void forget() { open_.clear(); }

  void see_last_token() {
    const size_t index = tokens_.size() - 1;
    const Token& token = tokens_[index];
    if (token.is_any({")", "]", "}", ";", "{", "&&", "||"})) {
      while (innermost_is("<")) open_.pop_back();  // It was a comparison.
    }
    if (token.is("}")) {
      while (innermost_is("(") || innermost_is("[") || innermost_is("<")) open_.pop_back();
    }
    if (token.is_any({"(", "[", "{"}) || opens_template(index)) {
      open_.push_back(index);
    } else if (closes_innermost(token)) {
      tokens_[open_.back()].reach = static_cast<int>(index - open_.back());
      open_.pop_back();
    }
  }

 private:
  bool innermost_is(std::string_view text) const { return any_open() && tokens_[open_.back()].is(text); }

  bool closes_innermost(const Token& token) const {
    const size_t kind = token.text.size() == 1 ? std::string_view(")]}>").find(token.text[0]) : 4;
    return kind < 4 && innermost_is(std::string_view("([{<").substr(kind, 1));
  }

  bool opens_template(size_t index) const {
    const Token& before = token_at(tokens_, index - 1);
    return language_ == Language::cpp && tokens_[index].is("<") && before.is_name() &&
           (touch(before, tokens_[index]) || before.is("template"));
  }

  std::vector<Token>& tokens_;
  Language language_;
  std::vector<size_t> open_;
};

std::string_view without_suffix(std::string_view text) {
  static const Pattern integer(R"(\d+[uUlL]+)");
  return integer.matches(text) ? text.substr(0, text.find_first_of("uUlL")) : text;
}

}  // namespace

bool Token::is_name() const {
  return !text.empty() && (std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '_');
}

std::vector<Token> tokenise(const Section& section) {
  const bool is_python = section.language == Language::python;
  const Pattern& pattern = token_pattern(section.language);
  std::vector<Token> tokens;
  Brackets brackets(tokens, section.language);
  std::string_view rest = section.text;
  int line = section.first_line;
  // The newline before the next token, if that is the first of its line.
  std::string_view newline = is_python ? "\n" : "";
  for (;;) {
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
    const auto match = pattern.find<1>(rest);
    if (!match) return tokens;
    const Token token{(*match)[0], line};
    rest.remove_prefix(token.text.size());
    line += static_cast<int>(std::ranges::count(token.text, '\n'));

    if (token.is_newline()) {
      if (is_python) newline = token.text;
      continue;
    }
    if ((is_python && token.text.starts_with('#')) || token.is("\\\n")) continue;
    if (!is_python && (token.text.starts_with("//") || token.text.starts_with("/*"))) continue;
    if (!newline.empty()) {
      // Stray text before a function must not swallow it.
      if (token.is_any({"def", "@"})) brackets.forget();
      if (!brackets.any_open()) tokens.push_back({newline, token.line});
      newline = {};
    }
    tokens.push_back(token);
    brackets.see_last_token();
  }
}

const Token& token_at(Tokens tokens, size_t index) {
  static const Token none;
  return index < tokens.size() ? tokens[index] : none;
}

size_t step_over(Tokens tokens, size_t index) {
  return std::min(index + token_at(tokens, index).reach + 1, tokens.size());
}

Tokens inside(Tokens tokens, size_t index) {
  const size_t reach = token_at(tokens, index).reach;
  if (reach == 0) return {};
  return tokens.subspan(index + 1, std::min(reach, tokens.size() - index) - 1);
}

size_t find_outer(Tokens tokens, std::initializer_list<std::string_view> texts) {
  size_t index = 0;
  while (index < tokens.size() && !tokens[index].is_any(texts)) index = step_over(tokens, index);
  return index;
}

size_t find_assignment(Tokens tokens) {
  return find_outer(tokens, {"=", "+=", "-=", "*=", "/=", "//=", "%=", "&=", "|=", "^=", "<<=", ">>="});
}

bool has_outer(Tokens tokens, std::initializer_list<std::string_view> texts) {
  return find_outer(tokens, texts) < tokens.size();
}

std::vector<Tokens> split_outer(Tokens tokens, std::string_view separator) {
  std::vector<Tokens> pieces;
  while (!tokens.empty()) {
    const size_t end = find_outer(tokens, {separator});
    pieces.push_back(tokens.first(end));
    tokens = tokens.subspan(std::min(end + 1, tokens.size()));
  }
  return pieces;
}

std::string to_source(Tokens tokens) {
  std::string text;
  std::set<size_t> dropped;
  bool space = false;
  for (size_t i = 0; i < tokens.size(); ++i) {
    space = space || (i > 0 && !touch(tokens[i - 1], tokens[i]));
    if (tokens[i].is("static_cast") && token_at(tokens, step_over(tokens, i + 1)).is("(")) {
      const size_t open = step_over(tokens, i + 1);
      const size_t after = step_over(tokens, open);
      // The cast's parentheses stay where they group.
      if (inside(tokens, open).size() == 1 || (token_at(tokens, i - 1).is_any({"", "(", ","}) &&
                                               token_at(tokens, after).is_any({"", ")", ","}))) {
        dropped.insert({open, after - 1});
      }
      i = open - 1;
    } else if (!dropped.contains(i)) {
      if (space && !text.empty() && !text.ends_with('(') && !tokens[i].is(")")) text += ' ';
      text += without_suffix(tokens[i].text);
      space = false;
    }
  }
  std::ranges::replace(text, '\n', ' ');
  return text;
}

}  // namespace assay
