#include <cctype>
#include <map>

#include "harness/check/syntax.hpp"

namespace assay {
namespace {

/// Precedence climbing. After a mistake it only winds down, and `parse` gives `other`.
class ExpressionParser {
  using enum Expression::Form;

 public:
  ExpressionParser(Tokens tokens, Language language, const Statement& statement)
      : tokens_(tokens), python_(language == Language::python), statement_(statement) {}

  Expression parse() {
    Expression expression = parse_sequence("");
    if (failed_ || at_ < tokens_.size()) return {.line = token_at(tokens_, 0).line};
    return expression;
  }

 private:
  /// Counts the levels of the tree that a function adds while it runs.
  class Levels {
   public:
    explicit Levels(ExpressionParser& parser) : parser_(parser), before_(parser.depth_) {}
    Levels(const Levels&) = delete;
    Levels& operator=(const Levels&) = delete;
    ~Levels() { parser_.depth_ = before_; }

    bool add() {
      parser_.failed_ = parser_.failed_ || ++parser_.depth_ > nesting_limit;
      return !parser_.failed_;
    }

   private:
    ExpressionParser& parser_;
    int before_;
  };

  const Token& next(size_t ahead = 0) const { return token_at(tokens_, at_ + ahead); }

  bool take(std::string_view text) {
    if (at_ >= tokens_.size() || !next().is(text)) return false;
    ++at_;
    return true;
  }

  void expect(std::string_view text) { failed_ = !take(text) || failed_; }

  /// The text of so many tokens, if nothing stands between them.
  std::string_view joined(size_t count) const {
    for (size_t i = 1; i < count; ++i) {
      if (next(i).text.empty() || next(i - 1).text.end() != next(i).text.begin()) return {};
    }
    return {next().text.begin(), next(count - 1).text.end()};
  }

  template <typename... Operands>
  Expression node(Expression::Form form, std::string_view text, int line, Operands... operands) {
    Expression expression{.form = form, .text = text, .line = line};
    (expression.operands.push_back(std::move(operands)), ...);
    return expression;
  }

  /// One expression, or with commas a tuple or C++'s comma operator.
  Expression parse_sequence(std::string_view closer) {
    const int line = next().line;
    if (python_ && !closer.empty() && next().is(closer)) return node(list, "(", line);
    Expression first = parse_conditional();
    if (!next().is(",")) return first;
    Expression sequence = node(python_ ? list : binary, python_ ? "(" : ",", line, std::move(first));
    while (!failed_ && take(",") && !next().is(closer)) sequence.operands.push_back(parse_conditional());
    failed_ = failed_ || (!python_ && sequence.operands.size() != 2);
    return sequence;
  }

  void parse_items(Expression& owner, std::string_view closer) {
    while (!failed_ && !next().is(closer)) {
      const Token& first = next();
      if (python_ && first.is_name() && next(1).is("=")) {
        at_ += 2;
        owner.operands.push_back(
            node(binary, "=", first.line, node(name, first.text, first.line), parse_conditional()));
      } else if (python_ && take(":")) {
        owner.operands.push_back(node(literal, first.text, first.line));
      } else {
        owner.operands.push_back(parse_conditional());
      }
      if (!take(",")) break;
    }
    expect(closer);
  }

  Expression parse_conditional() {
    Levels levels(*this);
    if (!levels.add()) return {};
    const int line = next().line;
    Expression first = parse_binary(1);
    if (!take(python_ ? "if" : "?")) return first;
    Expression second = parse_conditional();
    expect(python_ ? "else" : ":");
    if (python_) std::swap(first, second);
    return node(conditional, "?", line, std::move(first), std::move(second), parse_conditional());
  }

  static constexpr int python_comparison = 4;
  static constexpr int tightest = 11;

  int precedence_of(std::string_view sign) const {
    static const std::map<std::string_view, int> cpp{
        {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},  {"<=", 7},
        {">", 7},  {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
    static const std::map<std::string_view, int> python{
        {"or", 1}, {"and", 2}, {"==", 4}, {"!=", 4}, {"<", 4},   {"<=", 4}, {">", 4},
        {">=", 4}, {"|", 5},   {"^", 6},  {"&", 7},  {"<<", 8},  {">>", 8}, {"+", 9},
        {"-", 9},  {"*", 10},  {"/", 10}, {"%", 10}, {"//", 10}, {"**", 12}};
    const auto& table = python_ ? python : cpp;
    const auto found = table.find(sign);
    return found == table.end() ? 0 : found->second;
  }

  Expression parse_binary(int least) {
    Levels levels(*this);
    Expression left = parse_unary();
    for (int previous = 0;;) {
      const size_t width = joined(2) == (python_ ? "**" : ">>") ? 2 : 1;
      const std::string_view sign = joined(width);
      const int precedence = precedence_of(sign);
      if (precedence < least || !levels.add()) return left;
      // Python chains its comparisons, which Inductor never uses.
      failed_ = python_ && precedence == python_comparison && previous == precedence;
      previous = precedence;
      const int line = next().line;
      at_ += width;
      Expression right = parse_binary(sign == "**" ? precedence : precedence + 1);
      left = node(binary, sign, line, std::move(left), std::move(right));
    }
  }

  Expression parse_unary() {
    const Token& sign = next();
    if (!(python_ ? sign.is_any({"-", "+", "~", "not"})
                  : sign.is_any({"-", "+", "~", "!", "&", "*", "throw"}))) {
      return parse_postfix();
    }
    Levels levels(*this);
    if (!levels.add()) return {};
    ++at_;
    return node(unary, sign.text, sign.line, parse_binary(sign.is("not") ? python_comparison : tightest));
  }

  Expression parse_postfix() {
    Levels levels(*this);
    Expression left = parse_primary();
    while ((next().is_any({"(", "[", ".", "::"}) || (!python_ && next().is("{"))) && levels.add()) {
      const Token& sign = tokens_[at_++];
      if (sign.is_any({".", "::"})) {
        take("template");
        Expression right = parse_name(sign.is(".") ? member : name);
        right.operands.push_back(std::move(left));
        left = std::move(right);
      } else {
        left = node(sign.is("[") ? subscript : call, sign.text, sign.line, std::move(left));
        parse_items(left, sign.is("(") ? ")" : sign.is("[") ? "]" : "}");
      }
    }
    return left;
  }

  Expression parse_name(Expression::Form form) {
    failed_ = failed_ || !next().is_name();
    if (failed_) return {};
    Expression expression = node(form, next().text, next().line);
    ++at_;
    if (next().is("<") && next().reach > 0) {
      expression.templates = inside(tokens_, at_);
      at_ = step_over(tokens_, at_);
    }
    return expression;
  }

  Expression parse_primary() {
    const Token& first = next();
    failed_ = failed_ || first.text.empty();
    if (failed_) return {};
    if (std::isdigit(static_cast<unsigned char>(first.text[0])) != 0 || first.text.starts_with('"') ||
        first.text.starts_with('\'')) {
      // The sign of an exponent is a token of its own.
      const bool is_cut = first.text.ends_with('e') && next(1).is_any({"-", "+"}) && !joined(3).empty();
      const std::string_view text = joined(is_cut ? 3 : 1);
      at_ += is_cut ? 3 : 1;
      return node(literal, text, first.line);
    }
    if (take("(")) {
      Expression inner = parse_sequence(")");
      expect(")");
      return inner;
    }
    if (!python_ && first.is("[")) return parse_lambda();
    if (!take(python_ ? "[" : "{")) return parse_name(name);
    Expression items = node(list, first.text, first.line);
    parse_items(items, python_ ? "]" : "}");
    return items;
  }

  Expression parse_lambda() {
    Expression expression = node(lambda, "[", next().line);
    expression.templates = inside(tokens_, at_);
    at_ = step_over(tokens_, at_);
    if (next().is("(")) {
      if (!inside(tokens_, at_).empty()) expression.text = "(";
      at_ = step_over(tokens_, at_);
    }
    const auto block = std::ranges::lower_bound(statement_.body, tokens_.data() + at_, {},
                                                [](const Statement& each) { return each.tokens.data(); });
    if (block == statement_.body.end() || block->tokens.data() != tokens_.data() + at_) {
      failed_ = true;
      return {};
    }
    expression.body = &*block;
    at_ = std::min(at_ + block->tokens.size(), tokens_.size());
    return expression;
  }

  Tokens tokens_;
  bool python_;
  const Statement& statement_;
  size_t at_ = 0;
  int depth_ = 0;
  bool failed_ = false;
};

}  // namespace

Expression parse_expression(Tokens tokens, Language language, const Statement& statement) {
  return ExpressionParser(tokens, language, statement).parse();
}

}  // namespace assay
