#include "harness/check/loops.hpp"
#include "harness/check/variables.hpp"

namespace assay {
namespace {

/// The index of the name in `const int64_t n` or `float lanes[8]`. A mere `n` or `a.b` declares nothing.
std::optional<size_t> declared_name(Tokens tokens) {
  const size_t name = find_outer(tokens, {"[", "(", ".", "->"}) - 1;
  const Token& before = token_at(tokens, name - 1);
  if (token_at(tokens, 0).is_name() && token_at(tokens, name).is_name() &&
      (before.is_name() || before.is_any({">", "*", "&"}))) {
    return name;
  }
  return std::nullopt;
}

/// Reads a function's body once from the top.
class BodyReader {
 public:
  explicit BodyReader(Calls& helpers) : helpers_(helpers) {}

  std::vector<Loop> read(const Function& function, const Arguments& arguments) {
    size_t position = 0;
    for (const Tokens parameter : split_outer(function.parameters, ",")) {
      const Bound given = arguments.at(position++);
      const Tokens declaration = parameter.first(find_assignment(parameter));
      // Whatever is computed from a pointer comes from its buffer.
      if (const auto name = declared_name(declaration)) {
        variables_.declare(declaration[*name].text,
                           has_outer(declaration, {"*", "["}) ? Bound::data_dependent : given);
      }
    }
    read_all(parse_statements(function.body, Language::cpp));
    return std::move(loops_);
  }

 private:
  /// A pair of braces, or the one statement that a `for`, `while`, `if`, `else` or `switch` governs.
  struct Block {
    bool braced = false;
    Bound control = Bound::fixed;
    std::optional<size_t> loop;
    Tokens condition;
    std::string_view target;      ///< the variable that a lambda or an initialiser list is for
    Bound result = Bound::fixed;  ///< of what it returns or lists
    bool catches_break = false;
    std::optional<Bound> exit;  ///< of the conditions that lead to a `break` in it
  };

  void read_all(const Statements& statements) {
    for (const Statement& statement : statements) {
      switch (statement.form) {
        case Statement::Form::simple:
          read_simple(statement);
          break;
        case Statement::Form::block:
          read_block({.braced = true}, statement.body);
          break;
        case Statement::Form::loop:
          read_loop(statement);
          break;
        case Statement::Form::branch:
        case Statement::Form::compound: {
          const Block block{.control = variables_.evaluate(statement.tokens),
                            .catches_break = statement.keyword.is_any({"switch", "do"})};
          read_block(block, statement.body);
          read_block(block, statement.otherwise);
          break;
        }
        case Statement::Form::other:
          break;
      }
    }
  }

  void read_block(const Block& block, const Statements& body) {
    open_block(block);
    read_all(body);
    close_block();
  }

  /// What stands before a lambda or a list names the variable that it is for.
  void read_simple(const Statement& statement) {
    Tokens rest = statement.tokens;
    for (const Statement& block : statement.body) {
      read_block({.braced = true, .target = read_statement({rest.data(), block.tokens.data()})}, block.body);
      rest = {block.tokens.data() + block.tokens.size(), rest.data() + rest.size()};
    }
    read_statement(rest);
    if (!statement.terminated) yield(variables_.evaluate(rest));
  }

  void read_loop(const Statement& loop) {
    const Token& keyword = loop.keyword;
    const Tokens header = loop.tokens;
    // The loop's own variables get a scope around that of its body.
    open_block({}, /*conditional=*/false);
    Tokens start;
    Tokens condition = header;
    std::string_view counter;
    if (keyword.is("for")) {
      const std::vector<Tokens> parts = split_outer(header, ";");
      if (has_outer(header, {";"})) {
        counter = read_statement(parts[0]);
        start = parts[0].subspan(std::min(find_assignment(parts[0]) + 1, parts[0].size()));
        condition = parts.size() > 1 ? parts[1] : Tokens();
      } else if (const size_t colon = find_outer(header, {":"}); colon < header.size()) {
        counter = read_statement(header.first(colon));
        condition = header.subspan(colon + 1);
      }
    }
    const Bound bound = variables_.evaluate(condition);
    loops_.push_back(
        {.line = keyword.line, .expression = describe(counter, start, condition), .bound = bound});
    if (!counter.empty()) variables_.update(counter, bound);
    read_block({.control = bound, .loop = loops_.size() - 1, .condition = condition, .catches_break = true},
               loop.body);
    close_block();
  }

  std::string describe(std::string_view counter, Tokens start, Tokens condition) const {
    if (condition.empty()) return "true";
    if (!condition[0].is(counter) || !token_at(condition, 1).is_any({"<", "<=", "!=", ">", ">="}) ||
        has_outer(condition, {"&&", "||"})) {
      return to_source(condition);
    }
    const Tokens end = condition.subspan(2);
    const bool start_decides = !start.empty() && (condition[1].is_any({">", ">="}) ||
                                                  variables_.evaluate(end) != variables_.evaluate(condition));
    return start_decides ? to_source(start) + " .. " + to_source(end) : to_source(end);
  }

  /// Returns the variable that it declares or assigns first, if any.
  std::string_view read_statement(Tokens statement) {
    if (statement.empty()) return {};
    record_calls(statement);
    if (statement[0].is("return")) {
      yield(variables_.evaluate(statement));
      return {};
    }
    if (statement[0].is("break") && !blocks_.empty()) blocks_.back().exit = Bound::fixed;
    const bool declares =
        declared_name(statement.first(std::min(find_assignment(statement), find_outer(statement, {","}))))
            .has_value();
    std::string_view first;
    for (const Tokens part : split_outer(statement, ",")) {
      const std::string_view name = declares ? read_declaration(part) : read_expression(part);
      if (first.empty()) first = name;
    }
    return first;
  }

  std::string_view read_declaration(Tokens part) {
    const size_t sign = find_assignment(part);
    const size_t name = find_outer(part.first(sign), {"[", "("}) - 1;
    if (!token_at(part, name).is_name()) return {};
    const Tokens value = part.subspan(token_at(part, name + 1).is("(") ? name + 1 : sign);
    variables_.declare(part[name].text,
                       value.empty() ? std::nullopt : std::optional(variables_.evaluate(value)));
    return part[name].text;
  }

  std::string_view read_expression(Tokens part) {
    const size_t sign = find_assignment(part);
    const auto name = std::ranges::find_if(part, &Token::is_name);
    if (name == part.end()) return {};
    if (token_at(part, 1).is("=")) {
      variables_.assign(name->text, variables_.evaluate(part.subspan(sign)));
    } else if (sign < part.size() || has_outer(part, {"++", "--"})) {
      variables_.update(name->text, variables_.evaluate(part.subspan(sign)));
    } else {
      variables_.fill(part);
      return {};
    }
    return name->text;
  }

  void record_calls(Tokens statement) {
    for (size_t i = 0; i < statement.size(); ++i) {
      const auto helper = statement[i].is_name() ? helpers_.find(statement[i].text) : helpers_.end();
      if (helper == helpers_.end() || is_member(statement, i)) continue;
      const size_t open = token_at(statement, i + 1).is("<") ? step_over(statement, i + 1) : i + 1;
      if (!token_at(statement, open).is("(")) continue;
      helper->second.called = true;
      size_t position = 0;
      for (const Tokens argument : split_outer(inside(statement, open), ",")) {
        helper->second.add(position++, variables_.evaluate(argument));
      }
      i = step_over(statement, open) - 1;
    }
  }

  void yield(Bound value) {
    if (!blocks_.empty()) blocks_.back().result = join(blocks_.back().result, value);
  }

  void open_block(const Block& block, bool conditional = true) {
    variables_.open_scope(conditional && !block.braced ? std::optional(block.control) : std::nullopt);
    blocks_.push_back(block);
  }

  void close_block() {
    const Block block = blocks_.back();
    blocks_.pop_back();
    if (block.loop) {
      // The body may have changed what the condition reads. An endless loop is bounded by its `break`.
      Bound& bound = loops_[*block.loop].bound;
      bound = join(bound, variables_.evaluate(block.condition));
      if (block.exit && block.condition.size() <= 1) bound = join(bound, *block.exit);
    }
    variables_.close_scope();
    if (block.target.empty()) {
      yield(block.result);
    } else {
      variables_.update(block.target, block.result);
    }
    if (block.exit && !block.catches_break && !blocks_.empty()) {
      std::optional<Bound>& exit = blocks_.back().exit;
      exit = join(exit.value_or(Bound::fixed), join(*block.exit, block.control));
    }
  }

  Calls& helpers_;
  Variables variables_;
  std::vector<Block> blocks_;
  std::vector<Loop> loops_;
};

}  // namespace

std::vector<Loop> find_cpp_loops(const Function& function, const Arguments& arguments, Calls& helpers) {
  return BodyReader(helpers).read(function, arguments);
}

}  // namespace assay
