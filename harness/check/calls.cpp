#include "harness/check/calls.hpp"

#include "harness/check/pattern.hpp"
#include "harness/check/variables.hpp"

namespace assay {

void Arguments::add(size_t position, Bound value) {
  if (position >= positional.size()) positional.resize(position + 1, Bound::fixed);
  positional[position] = join(positional[position], value);
}

Bound Arguments::at(size_t position) const {
  return position < positional.size() ? positional[position] : Bound::symbolic;
}

void WrapperReader::read(Tokens tokens) {
  size_t value_end = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (!tokens[i].is_name()) continue;
    if (!token_at(tokens, i + 1).is("=")) {
      i = read_call(tokens, i);
    } else if (i >= value_end && !token_at(tokens, i - 1).is_any({"(", ",", "."})) {
      value_end = i + 2;
      while (value_end < tokens.size() && !tokens[value_end].is(";") && !tokens[value_end].is_newline()) {
        ++value_end;
      }
      const Bound value = evaluate(tokens.subspan(i + 2, value_end - i - 2));
      variables_[tokens[i].text] = value;
    }
  }
}

/// Returns the index of the last token that it has dealt with.
size_t WrapperReader::read_call(Tokens tokens, size_t index) {
  auto callee = calls_.find(tokens[index].text);
  // A C++ wrapper launches a Triton kernel through a function of its own.
  if (callee == calls_.end() && tokens[index].text.starts_with("call_")) {
    callee = calls_.find(tokens[index].text.substr(5));
  }
  if (callee == calls_.end() || token_at(tokens, index - 1).is_any({"void", "def"})) return index;
  size_t open = index + 1;
  if (token_at(tokens, open).is(".") && token_at(tokens, open + 1).is("run")) open += 2;
  if (!token_at(tokens, open).is("(")) return index;

  Arguments& arguments = callee->second;
  arguments.called = true;
  size_t position = 0;
  for (const Tokens argument : split_outer(inside(tokens, open), ",")) {
    if (!token_at(argument, 1).is("=")) {
      arguments.add(position++, evaluate(argument));
    } else if (argument[0].is("grid")) {
      arguments.grid = join(arguments.grid.value_or(Bound::fixed), evaluate(argument.subspan(2)));
    }
  }
  return step_over(tokens, open) - 1;
}

Bound WrapperReader::evaluate(Tokens expression) const {
  Bound bound = Bound::fixed;
  for (size_t i = 0; i < expression.size(); ++i) {
    if (expression[i].is_name()) bound = join(bound, evaluate_name(expression, i));
  }
  return bound;
}

Bound WrapperReader::evaluate_name(Tokens expression, size_t index) const {
  // Inductor's symbols say by their names whether an input's shape backs them.
  static const Pattern backed(R"((?:s|zf)\d+)");
  static const Pattern unbacked_or_buffer(R"((?:u|zuf|buf)\d+)");
  static const Pattern keyword(
      R"(static_cast|u?int\d+_t|size_t|int|long|float|double|True|False|None|if|else)");
  const Token& token = expression[index];
  if (is_member(expression, index)) {
    if (token.is("item")) return Bound::data_dependent;
    return token.is_any({"size", "sizes", "shape", "stride", "numel"}) ? Bound::symbolic : Bound::fixed;
  }
  if (backed.matches(token.text)) return Bound::symbolic;
  if (unbacked_or_buffer.matches(token.text)) return Bound::data_dependent;
  if (token_at(expression, index + 1).is_any({"(", ".", "::"}) || keyword.matches(token.text)) {
    return Bound::fixed;
  }
  const auto found = variables_.find(token.text);
  return found == variables_.end() ? Bound::symbolic : found->second;
}

}  // namespace assay
