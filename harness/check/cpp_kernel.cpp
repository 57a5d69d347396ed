#include "harness/check/kernel.hpp"
#include "harness/check/variables.hpp"

namespace assay {
namespace {

bool has(Tokens tokens, std::initializer_list<std::string_view> texts) {
  return find_outer(tokens, texts) < tokens.size();
}

/// The function that `head`, the tokens before a brace, declares, if any.
std::optional<Function> parse_head(Tokens head) {
  size_t open = 0;
  for (size_t i = 0; i < head.size(); i = step_over(head, i)) {
    if (head[i].is("(")) open = i;
  }
  const Token& name = token_at(head, open - 1);
  if (!name.is_name()) return std::nullopt;
  // A wrapper exports functions too, but they return something or belong to AOTInductor's interface.
  const bool is_exported =
      has(head, {R"("C")"}) && !name.text.starts_with("AOTI") && !name.text.starts_with("aoti");
  const bool is_kernel = token_at(head, open - 2).is("void") &&
                         (is_exported || name.is("kernel") || name.text.starts_with("cpp_fused"));
  return Function{
      .name = name.text, .line = name.line, .parameters = inside(head, open), .is_kernel = is_kernel};
}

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

/// Reads a function's body once from the top. It does not recurse, so no nesting is too deep.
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
                           has(declaration, {"*", "["}) ? Bound::data_dependent : given);
      }
    }
    for (Tokens rest = function.body; !rest.empty();) {
      rest = rest.subspan(read_next(rest));
    }
    while (!blocks_.empty()) close_block();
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

  /// Returns how many tokens it has read.
  size_t read_next(Tokens tokens) {
    const Token& first = tokens[0];
    if (first.is_any({"for", "while", "if", "switch"})) {
      const size_t open = token_at(tokens, 1).is("constexpr") ? 2 : 1;
      if (token_at(tokens, open).is("(") && tokens[open].reach > 0) {
        read_header(first, inside(tokens, open));
        return step_over(tokens, open);
      }
    }
    if (first.is_any({"else", "do"})) {
      open_block(
          {.control = first.is("else") ? last_control_ : Bound::fixed, .catches_break = first.is("do")});
      return 1;
    }
    const bool is_label = first.is_any({"case", "default"});
    size_t end = 0;
    while (end < tokens.size() && !tokens[end].is_any({";", "{", "}"}) && !(is_label && tokens[end].is(":")))
      ++end;
    const Token& mark = token_at(tokens, end);
    const Tokens statement = tokens.first(end);
    const std::string_view target = is_label ? "" : read_statement(statement);
    if (mark.is("{")) {
      open_block({.braced = true, .target = target});
    } else if (mark.is("}")) {
      yield(variables_.evaluate(statement));
      end_statement();
      if (!blocks_.empty()) close_block();
    }
    if (mark.is_any({";", "}"})) end_statement();
    return std::min(end + 1, tokens.size());
  }

  void read_header(const Token& keyword, Tokens header) {
    if (keyword.is_any({"if", "switch"})) {
      open_block({.control = variables_.evaluate(header), .catches_break = keyword.is("switch")});
      return;
    }
    // The loop's own variables get a scope around that of its body.
    open_block({}, /*conditional=*/false);
    Tokens start;
    Tokens condition = header;
    std::string_view counter;
    if (keyword.is("for")) {
      const std::vector<Tokens> parts = split_outer(header, ";");
      if (has(header, {";"})) {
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
    open_block({.control = bound, .loop = loops_.size() - 1, .condition = condition, .catches_break = true});
  }

  std::string describe(std::string_view counter, Tokens start, Tokens condition) const {
    if (condition.empty()) return "true";
    if (!condition[0].is(counter) || !token_at(condition, 1).is_any({"<", "<=", "!=", ">", ">="}) ||
        has(condition, {"&&", "||"})) {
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
    } else if (sign < part.size() || has(part, {"++", "--"})) {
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

  void end_statement() {
    last_control_ = Bound::fixed;
    while (!blocks_.empty() && !blocks_.back().braced) close_block();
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
    last_control_ = join(last_control_, block.control);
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
  Bound last_control_ = Bound::fixed;  ///< of the statement that has just ended, for its `else`
  std::vector<Loop> loops_;
};

}  // namespace

std::vector<Function> find_cpp_functions(Tokens tokens) {
  std::vector<Function> functions;
  size_t start = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (!tokens[i].is_any({";", "{", "}"})) continue;
    // Any other brace opens a namespace or a class, which may hold functions.
    if (auto function = tokens[i].is("{") ? parse_head(tokens.subspan(start, i - start)) : std::nullopt) {
      // A file that was cut short still shows its loops.
      function->body = tokens[i].reach > 0 ? inside(tokens, i) : tokens.subspan(i + 1);
      i += function->body.size() + 1;
      functions.push_back(*function);
    }
    start = i + 1;
  }
  return functions;
}

std::vector<Loop> find_cpp_loops(const Function& function, const Arguments& arguments, Calls& helpers) {
  return BodyReader(helpers).read(function, arguments);
}

}  // namespace assay
