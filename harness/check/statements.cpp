#include "harness/check/syntax.hpp"

namespace assay {
namespace {

class CppStatementParser {
  using enum Statement::Form;

 public:
  explicit CppStatementParser(Tokens tokens) : tokens_(tokens) {}

  Statements parse() {
    Statements statements;
    while (at_ < tokens_.size()) {
      parse_until_brace(statements, 0);
      if (at_ < tokens_.size()) statements.push_back({.keyword = tokens_[at_++]});
    }
    return statements;
  }

 private:
  const Token& next() const { return token_at(tokens_, at_); }
  bool at_end() const { return at_ >= tokens_.size() || next().is("}"); }

  void parse_until_brace(Statements& statements, int depth) {
    // Past the limit, braces are only counted.
    size_t open = 0;
    while (at_ < tokens_.size() && (open > 0 || !next().is("}"))) {
      if (next().is("}") || (next().is("{") && depth >= nesting_limit)) {
        open = next().is("{") ? open + 1 : open - 1;
        if (statements.empty() || statements.back().form != other) statements.push_back({.keyword = next()});
        ++at_;
      } else {
        statements.push_back(parse_statement(depth));
      }
    }
  }

  Statement parse_block(int depth) {
    const size_t start = at_++;
    Statement statement{.form = block, .keyword = tokens_[start]};
    parse_until_brace(statement.body, depth + 1);
    at_ = std::min(at_ + 1, tokens_.size());
    statement.tokens = tokens_.subspan(start, at_ - start);
    return statement;
  }

  Statement parse_statement(int depth) {
    const size_t start = at_;
    while (next().text.starts_with('#')) ++at_;
    const Tokens directives = tokens_.subspan(start, at_ - start);
    Statement statement = parse_bare(depth);
    statement.directives = directives;
    return statement;
  }

  Statement parse_bare(int depth) {
    Statement statement{.keyword = next()};
    const Token& keyword = statement.keyword;
    if (keyword.is("{")) return depth < nesting_limit ? parse_block(depth) : statement;
    const size_t open = at_ + (token_at(tokens_, at_ + 1).is("constexpr") ? 2 : 1);
    if (keyword.is_any({"for", "while", "if", "switch"}) && token_at(tokens_, open).is("(") &&
        tokens_[open].reach > 0) {
      statement.form = keyword.is("if") ? branch : keyword.is("switch") ? compound : loop;
      statement.tokens = inside(tokens_, open);
      at_ = step_over(tokens_, open);
    } else if (keyword.is_any({"do", "else"})) {
      statement.form = compound;
      ++at_;
    } else {
      return parse_simple(depth);
    }
    parse_governed(statement.body, depth);
    if (statement.form == branch && next().is("else")) {
      ++at_;
      parse_governed(statement.otherwise, depth);
    }
    return statement;
  }

  void parse_governed(Statements& body, int depth) {
    body.push_back(at_end() || depth >= nesting_limit ? Statement() : parse_statement(depth + 1));
  }

  Statement parse_simple(int depth) {
    const size_t start = at_;
    const bool is_label = next().is_any({"case", "default"});
    Statement statement{.form = is_label ? other : simple, .keyword = next()};
    while (!at_end() && !next().is(is_label ? ":" : ";")) {
      if (!next().is("{")) {
        ++at_;
        continue;
      }
      if (depth >= nesting_limit) {
        statement.form = other;
        break;
      }
      statement.body.push_back(parse_block(depth));
      // As after `try { ... }`, a new statement begins.
      if (next().is_name() || next().is("{") || next().text.starts_with('#')) break;
    }
    statement.tokens = tokens_.subspan(start, at_ - start);
    statement.terminated = next().is(is_label ? ":" : ";");
    if (statement.terminated) ++at_;
    return statement;
  }

  Tokens tokens_;
  size_t at_ = 0;
};

class PythonStatementParser {
  using enum Statement::Form;

 public:
  explicit PythonStatementParser(Tokens tokens) : tokens_(tokens) {}

  /// The statements that are indented further than `outer`.
  Statements parse(size_t outer, int depth) {
    Statements statements;
    Statements* chain = nullptr;  ///< where an `elif` or `else` belongs
    int chain_depth = 0;
    while (at_ < tokens_.size() && tokens_[at_].text.size() > outer) {
      const size_t indentation = tokens_[at_].text.size();
      const Tokens line = take_line();
      if (line.empty()) continue;
      if (!line[0].is_any({"if", "elif", "else", "for", "while", "def", "class", "with", "try", "except"})) {
        add_simple(line, statements);
        chain = nullptr;
        continue;
      }
      const bool continues =
          chain != nullptr && line[0].is_any({"elif", "else"}) && chain_depth < nesting_limit;
      chain_depth = continues ? chain_depth + 1 : depth + 1;
      Statement statement = parse_compound(line, indentation, chain_depth);
      if (continues && line[0].is("else")) {
        *chain = std::move(statement.body);
        chain = nullptr;
        continue;
      }
      if (!continues && line[0].is("elif")) statements.push_back({.keyword = line[0]});
      Statement& added = (continues ? *chain : statements).emplace_back(std::move(statement));
      chain = added.form == branch ? &added.otherwise : nullptr;
    }
    return statements;
  }

 private:
  Tokens take_line() {
    const size_t start = ++at_;
    while (at_ < tokens_.size() && !tokens_[at_].is_newline()) ++at_;
    return tokens_.subspan(start, at_ - start);
  }

  static void add_simple(Tokens line, Statements& statements) {
    for (const Tokens part : split_outer(line, ";")) {
      if (!part.empty()) statements.push_back({.form = simple, .keyword = part[0], .tokens = part});
    }
  }

  Statement parse_compound(Tokens line, size_t indentation, int depth) {
    const size_t colon = find_outer(line, {":"});
    Statement statement{.form = line[0].is_any({"if", "elif"})     ? branch
                                : line[0].is_any({"for", "while"}) ? loop
                                                                   : compound,
                        .keyword = line[0],
                        .tokens = line.subspan(1, colon - 1)};
    add_simple(line.subspan(std::min(colon + 1, line.size())), statement.body);
    if (depth > nesting_limit) {
      statement.body.emplace_back();
    } else {
      std::ranges::move(parse(indentation, depth), std::back_inserter(statement.body));
    }
    return statement;
  }

  Tokens tokens_;
  size_t at_ = 0;
};

}  // namespace

Statements parse_statements(Tokens tokens, Language language) {
  if (language == Language::cpp) return CppStatementParser(tokens).parse();
  return PythonStatementParser(tokens).parse(0, 0);
}

std::optional<Declaration> parse_declaration(Tokens tokens) {
  while (token_at(tokens, 0).is_any({"alignas", "__at_align__"})) {
    tokens = tokens.subspan(tokens[0].is("alignas") ? step_over(tokens, 1) : 1);
  }
  size_t end = 0;
  while (end < tokens.size() && !tokens[end].is_any({"=", "[", "(", "{"})) {
    if (!tokens[end].is_name() && !tokens[end].is_any({"::", "<", "*", "&"})) return std::nullopt;
    end = step_over(tokens, tokens[end].is("decltype") ? end + 1 : end);
  }
  const Token& before = token_at(tokens, end - 2);
  if (end < 2 || !tokens[0].is_name() || tokens[0].is_any({"return", "throw", "goto", "delete"}) ||
      !tokens[end - 1].is_name() || !(before.is_name() || before.is_any({">", "*", "&", ")"}))) {
    return std::nullopt;
  }
  Declaration declaration{.type = tokens.first(end - 1), .name = tokens[end - 1]};
  if (token_at(tokens, end).is("[")) {
    declaration.extent = inside(tokens, end);
    end = step_over(tokens, end);
  }
  if (token_at(tokens, end).is("=")) {
    declaration.value = tokens.subspan(end + 1);
  } else {
    declaration.arguments = tokens.subspan(end);
  }
  return declaration;
}

}  // namespace assay
