#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "harness/check/tokens.hpp"

// The syntax tree of emitted code, in C++ or Python, which the check and the proofs both read.
// Any tokens give a tree, in linear time: what is not understood becomes an `other` node.
namespace assay {

/// No tree is deeper, so its readers may recurse. Deeper statements follow an `other` as its siblings.
constexpr int nesting_limit = 150;

struct Statement {
  enum class Form {
    simple,    ///< a declaration, an assignment, an expression or a jump
    block,     ///< a pair of braces
    branch,    ///< `if`, or Python's `elif`
    loop,      ///< `for` or `while`
    compound,  ///< `switch`, `do`, or Python's `def`, `class`, `with`...
    other,
  };

  Form form = Form::other;
  Token keyword;  ///< its first token
  /// A simple statement without its semicolon, a block from its brace, or a header without its keyword.
  Tokens tokens;
  Tokens directives;  ///< the preprocessor lines before it
  /// In a simple statement, a block for each pair of braces: a lambda's body or a list.
  std::vector<Statement> body;
  std::vector<Statement> otherwise;
  bool terminated = true;  ///< false for a list's items, which no semicolon follows
};
using Statements = std::vector<Statement>;

Statements parse_statements(Tokens tokens, Language language);

struct Expression {
  enum class Form {
    name,         ///< with its scope as an operand, if it has one
    literal,      ///< a number or a string
    unary,        ///< an operator before its operand
    binary,       ///< also the comma in C++, and Python's `keyword=value`
    conditional,  ///< the condition, then both values
    call,         ///< what is called, then the arguments
    subscript,    ///< what is indexed, then the indices
    member,
    list,  ///< a tuple, or what brackets or braces hold
    lambda,
    other,
  };

  Form form = Form::other;
  std::string_view text;  ///< the name, the literal or the operator
  int line = 0;
  Tokens templates;  ///< a name's or a member's template arguments, or a lambda's captures
  std::vector<Expression> operands;
  const Statement* body = nullptr;  ///< of a lambda

  bool is(Form wanted, std::string_view spelling) const { return form == wanted && text == spelling; }
};

/// `tokens` lie in `statement`, which must outlive the result. If any part is malformed, the whole is
/// `other`.
Expression parse_expression(Tokens tokens, Language language, const Statement& statement);

/// `const int64_t n = 4`, `float lanes[8]` or `Helper<float> helper(n)`, in C++.
struct Declaration {
  Tokens type;
  Token name;
  Tokens extent;     ///< of an array
  Tokens value;      ///< after `=`
  Tokens arguments;  ///< of its constructor, with their brackets
};
std::optional<Declaration> parse_declaration(Tokens tokens);

}  // namespace assay
