#include "harness/prove/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "harness/check/pattern.hpp"

namespace assay::prove {
namespace {

/// Lambdas are read at each call, so a short text could take long.
constexpr size_t work_limit = 1'000'000;
constexpr int evaluation_depth_limit = 400;
constexpr size_t access_limit = 20'000;

/// A double holds an index times such a fraction exactly.
constexpr Integer exact_limit = 32;

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> texts) {
  return std::ranges::find(texts, text) != texts.end();
}

bool is_comparison(std::string_view sign) { return is_one_of(sign, {"<", "<=", ">", ">=", "==", "!="}); }

int lanes_of(const Value& left, const Value& right) {
  if (left.lanes == 0 || right.lanes == 0) return left.lanes + right.lanes;
  return left.lanes == right.lanes ? left.lanes : Value::unknown_lanes;
}

Value joined(Value result, const Value& left, const Value& right) {
  result.lanes = lanes_of(left, right);
  for (const Value* operand : {&left, &right}) {
    for (const Arithmetic& part : operand->relies_on) {
      const auto is_same = [&](const Arithmetic& other) {
        return other.bits == part.bits && other.value == part.value;
      };
      if (std::ranges::none_of(result.relies_on, is_same)) result.relies_on.push_back(part);
    }
  }
  return result;
}

Value exact_real(const Polynomial& numerator, Integer denominator = 1) {
  return {.type = Type::real(64), .term = numerator, .real = Value::Real::exact, .denominator = denominator};
}

Value inexact_real(const Polynomial& atom, int bits) {
  return {.type = Type::real(bits), .term = atom, .real = Value::Real::inexact};
}

}  // namespace

Type Type::named(std::string_view name) {
  static const std::map<std::string_view, Type> types{{"bool", boolean()},
                                                      {"int1", boolean()},
                                                      {"i1", boolean()},
                                                      {"u1", boolean()},
                                                      {"int", integer(32)},
                                                      {"long", integer(64)},
                                                      {"size_t", integer(64, true)},
                                                      {"float", real(32)},
                                                      {"double", real(64)},
                                                      {"half", real(16)},
                                                      {"Half", real(16)},
                                                      {"BFloat16", real(16)}};
  static const Pattern sized(R"(^(u|uint|i|int|fp|bf|float|bfloat|Float)(8|16|32|64)(?:_t|_?e\d\w+)?$)");
  if (const auto found = types.find(name); found != types.end()) return found->second;
  const auto parts = sized.find<3>(name);
  if (!parts) return {};
  const int bits = std::stoi(std::string((*parts)[2]));
  return name[0] == 'u' || name[0] == 'i' ? integer(bits, name[0] == 'u') : real(bits);
}

Evaluator::Evaluator(GraphModel& model, Dialect dialect, Call& call)
    : model_(model), terms_(model.terms), dialect_(dialect), call_(call), facts_(call.facts) {}

Value Evaluator::evaluate(Tokens tokens, const Statement& statement) {
  if (!tokens.empty()) line_ = tokens[0].line + 1;
  return evaluate(
      parse_expression(tokens, dialect_ == Dialect::cpp ? Language::cpp : Language::python, statement));
}

Value Evaluator::evaluate(const Expression& expression) {
  using enum Expression::Form;
  if (++work_ > work_limit || depth_ >= evaluation_depth_limit) refuse("a kernel of this size");
  struct Level {
    int& depth;
    ~Level() { --depth; }
  } const level{++depth_};
  const std::vector<Expression>& operands = expression.operands;
  switch (expression.form) {
    case other:
      refuse("an expression that the parser does not know");
    case literal:
      return this->literal(expression.text);
    case binary:
      return evaluate_binary(expression);
    case unary:
      if (is_one_of(expression.text, {"&", "*"})) return evaluate_special(expression);
      return this->unary(expression.text, evaluate(operands[0]));
    case conditional: {
      Value test = evaluate(operands[0]);
      const AtomId condition = condition_of(test);
      const size_t before = call_.accesses.size();
      Value first = evaluate_under(condition, operands[1]);
      Value second = evaluate_under(terms_.negated(condition), operands[2]);
      if (call_.accesses.size() > before) rely_on(test);
      return choose(truth(condition, test), std::move(first), std::move(second));
    }
    default:
      return evaluate_special(expression);
  }
}

Value Evaluator::evaluate_under(AtomId condition, const Expression& expression) {
  const Scope scope(*this);
  // The other forms load nothing, and assuming takes time.
  if (expression.form != Expression::Form::name && expression.form != Expression::Form::literal) {
    assume(condition, Fact::Origin::control);
  }
  return evaluate(expression);
}

Value Evaluator::evaluate_binary(const Expression& expression) {
  const std::string_view sign = expression.text;
  if (sign == "=") return evaluate(expression.operands[1]);
  if (const auto idiom = sign == "+" ? evaluate_idiom(expression) : std::nullopt) return *idiom;
  Value left = evaluate(expression.operands[0]);
  if (sign == ",") return evaluate(expression.operands[1]);
  if (!is_one_of(sign, {"&&", "||", "and", "or"})) {
    Value result = binary(sign, std::move(left), evaluate(expression.operands[1]));
    if (sign == "+") rename(result);
    return result;
  }
  // Python's `and` and `or` give one of their operands.
  const bool gives_truth = dialect_ == Dialect::cpp || left.type.is_boolean();
  const bool is_and = sign == "&&" || sign == "and";
  const AtomId first = condition_of(left);
  const size_t before = call_.accesses.size();
  Value right;
  {
    const Scope scope(*this);
    if (left.lanes == 0 && dialect_ == Dialect::cpp) {
      facts_.push_back({is_and ? first : terms_.negated(first), Fact::Origin::control});
    }
    right = evaluate(expression.operands[1]);
  }
  if (!gives_truth || (dialect_ != Dialect::cpp && !right.type.is_boolean())) return {};
  if (call_.accesses.size() > before) rely_on(left);
  const AtomId second = condition_of(right);
  return joined(truth(is_and ? terms_.both(first, second) : terms_.either(first, second), {}), left, right);
}

Value Evaluator::literal(std::string_view text) const {
  const char* const begin = std::to_address(text.begin());
  const char* const end = begin + text.size();
  uint64_t whole = 0;
  if (const auto [rest, error] = std::from_chars(begin, end, whole);
      error == std::errc() && is_one_of({rest, end}, {"", "L", "LL", "UL", "ULL"}) &&
      (text[0] != '0' || whole == 0)) {
    if (dialect_ != Dialect::cpp) return integer(whole, 0);
    return {.type = Type::integer(rest == end && whole <= INT32_MAX ? 32 : 64, rest != end && *rest == 'U'),
            .term = whole};
  }
  double real = 0;
  if (const auto [rest, error] = std::from_chars(begin, end, real);
      error != std::errc() || rest != end || text.find_first_of(".e") == std::string_view::npos) {
    return {};
  }
  for (int denominator = 1; denominator <= exact_limit && dialect_ != Dialect::triton; denominator *= 2) {
    const double numerator = real * denominator;
    if (numerator == std::floor(numerator) && numerator <= exact_limit) {
      return exact_real(static_cast<Integer>(numerator), denominator);
    }
  }
  return inexact_real(terms_.real(RealOp::constant, false, {}, real), dialect_ == Dialect::triton ? 32 : 64);
}

std::vector<Polynomial> Evaluator::variables(int lanes) const {
  std::vector<Polynomial> all;
  all.reserve(loops_.size() + 1);
  for (const auto& loop : loops_) all.push_back(Polynomial::of(loop->variable));
  if (lanes != 0) all.push_back(Polynomial::of(Terms::lane));
  return all;
}

Value Evaluator::opaque(Type type, int lanes) {
  Value value{.type = type, .lanes = lanes};
  if (type.is_integral())
    value.term = Polynomial::of(terms_.fresh(Op::opaque, type.range(), variables(lanes)));
  return value;
}

Value Evaluator::truth(AtomId condition, const Value& like) const {
  return {.type = Type::boolean(),
          .term = Terms::value_of(condition),
          .lanes = like.lanes,
          .relies_on = like.relies_on};
}

void Evaluator::make_exact(Value& value) {
  if (value.buffer || value.closure >= 0) refuse("a pointer or a lambda that is used as a number");
  const Type& type = value.type;
  if (type.family != Type::Family::integer || type.range().holds(terms_.range_of(value.term))) return;
  const Atom parts = terms_.summary(value.term);
  if (parts.has_data || (parts.has_real && parts.level > 0) || type.bits < 32 || type.is_unsigned) {
    value.term = terms_.wrapped(value.term, type.range());
  } else {
    value = joined(value, {.lanes = value.lanes, .relies_on = {{value.term, type.bits, line_}}}, {});
  }
}

Value Evaluator::stored(Value value) {
  const Atom parts = terms_.summary(value.term);
  if (value.may_wrap && !value.buffer && (parts.has_data || parts.has_real)) make_exact(value);
  value.may_wrap = false;
  return value;
}

void Evaluator::rely_on(const Value& value) {
  for (Arithmetic part : value.relies_on) {
    part.loops = loops_;
    part.facts = facts_;
    call_.arithmetic.push_back(std::move(part));
  }
}

Polynomial Evaluator::index_of(Value value) {
  if (value.type.is_real() && value.real != Value::Real::unknown) value = convert(value, Type::integer(64));
  if (!value.type.is_integral() || value.lanes != 0) refuse("a count that is not known to be an integer");
  make_exact(value);
  rely_on(value);
  return value.term;
}

AtomId Evaluator::condition_of(Value& value) {
  if (!value.type.is_integral()) value = opaque(Type::boolean(), value.lanes);
  make_exact(value);
  return terms_.is_true(value.term);
}

AtomId Evaluator::test_of(Value value) {
  const AtomId condition = condition_of(value);
  rely_on(value);
  return condition;
}

Type Evaluator::common_type(const Value& left, const Value& right) const {
  if ((left.lanes == 0) != (right.lanes == 0)) return left.lanes == 0 ? right.type : left.type;
  const Type &first = left.type, &second = right.type;
  if (first.family == Type::Family::unknown || second.family == Type::Family::unknown) return {};
  if (first.is_real() || second.is_real()) {
    return Type::real(std::max(first.is_real() ? first.bits : 0, second.is_real() ? second.bits : 0));
  }
  const int bits = std::max(first.bits, second.bits);
  if (dialect_ == Dialect::python) return Type::integer(0);
  if (dialect_ == Dialect::cpp && left.lanes == 0 && bits < 32) return Type::integer(32);
  // In Triton, such a sum has one bit, or the constant's width.
  if (dialect_ == Dialect::triton && (first.is_boolean() || second.is_boolean())) {
    const Type& other = first.is_boolean() ? second : first;
    return other.is_boolean() ? other : other.bits == 0 ? Type::integer(32) : other;
  }
  return Type::integer(
      bits, (first.bits == bits && first.is_unsigned) || (second.bits == bits && second.is_unsigned));
}

Value Evaluator::unary(std::string_view sign, Value operand) {
  if (sign == "throw") return {};
  const bool is_logical = operand.type.is_boolean() && (operand.lanes != 0 || dialect_ == Dialect::triton);
  if (sign == "!" || sign == "not" || (sign == "~" && is_logical)) {
    const AtomId condition = condition_of(operand);
    return truth(terms_.negated(condition), operand);
  }
  const Value constant = integer(sign == "~" ? -1 : 0, dialect_ == Dialect::cpp ? 32 : 0);
  return binary(sign == "+" ? "+" : "-", constant, std::move(operand));
}

Value Evaluator::binary(std::string_view sign, Value left, Value right) {
  if (left.buffer && !right.buffer && sign == "+") {
    if (!right.type.is_integral()) refuse("an index that is not known to be an integer");
    const bool is_wide = right.type.bits == 64 && !right.type.is_unsigned;
    right = convert(std::move(right), Type::integer(64));
    const Atom parts = terms_.summary(right.term);
    if (is_wide && !parts.has_data && (!parts.has_real || parts.level <= 0)) {
      right.relies_on.push_back({right.term, 64, line_, true});
    }
    Value result = joined(left, left, right);
    result.term = left.term + right.term;
    return result;
  }
  if (left.buffer || right.buffer || left.closure >= 0 || right.closure >= 0) {
    refuse(fmt::format("{} on a pointer or a lambda", sign));
  }
  const int lanes = lanes_of(left, right);
  if (left.type.is_boolean() && right.type.is_boolean() && is_one_of(sign, {"&", "|"})) {
    const AtomId first = condition_of(left);
    const AtomId second = condition_of(right);
    return joined(truth(sign == "&" ? terms_.both(first, second) : terms_.either(first, second), {}), left,
                  right);
  }
  Type type = common_type(left, right);
  if (type.is_integral() && sign == "/" && dialect_ != Dialect::cpp)
    type = Type::real(dialect_ == Dialect::python ? 64 : 32);
  // A lane of a mask is all ones, and not 1.
  const bool has_mask =
      (left.lanes != 0 && left.type.is_boolean()) || (right.lanes != 0 && right.type.is_boolean());
  if (has_mask || type.is_boolean())
    return opaque(left.type.is_boolean() || is_comparison(sign) ? Type::boolean() : type, lanes);
  if (type.family == Type::Family::unknown)
    return opaque(is_comparison(sign) ? Type::boolean() : type, lanes);
  if (is_one_of(sign, {"<<", ">>"}) && dialect_ == Dialect::cpp) type = common_type(left, left);
  left = convert(std::move(left), type);
  right = convert(std::move(right), type);
  if (type.is_real()) return joined(real_binary(sign, left, right), left, right);
  return integer_binary(sign, std::move(left), std::move(right));
}

AtomId Evaluator::compare(std::string_view sign, const Polynomial& difference) {
  if (sign == "==") return terms_.is_zero(difference);
  if (sign == "!=") return terms_.is_true(difference);
  return terms_.at_least_zero((sign[0] == '<' ? -difference : difference) - (sign.size() == 1 ? 1 : 0));
}

Value Evaluator::integer_binary(std::string_view sign, Value left, Value right) {
  Value result{.type = left.type};
  const auto power = sign == "**" ? right.term.constant() : std::nullopt;
  if (is_one_of(sign, {"+", "-", "*"}) || (power && *power >= 0 && *power <= 8)) {
    // Integer kernels multiply their data without end, and nothing can be said of such a product.
    if (sign == "*" && terms_.summary(left.term).has_data && terms_.summary(right.term).has_data) {
      return opaque(left.type, lanes_of(left, right));
    }
    result.term = sign == "+"   ? left.term + right.term
                  : sign == "-" ? left.term - right.term
                  : power       ? 1
                                : left.term * right.term;
    for (Integer i = power.value_or(0); i > 0; --i) result.term = result.term * left.term;
    result.may_wrap = true;
    return joined(result, left, right);
  }
  if (!is_comparison(sign) && !is_one_of(sign, {"/", "//", "%", "floor/", "floor%"})) {
    return opaque(sign == "**" ? Type() : left.type, lanes_of(left, right));
  }
  make_exact(left);
  make_exact(right);
  const Polynomial &dividend = left.term, &divisor = right.term;
  if (is_comparison(sign)) {
    result = truth(compare(sign, dividend - divisor), {});
  } else if (sign.starts_with("floor") || dialect_ == Dialect::python ||
             (is_known(dividend) && is_known(divisor))) {
    result.term =
        sign.ends_with('%') ? terms_.remainder(dividend, divisor) : terms_.quotient(dividend, divisor);
  } else if (is_known(divisor - 1)) {
    const Polynomial quotient = truncated_quotient(dividend, divisor);
    result.term = sign == "%" ? dividend - divisor * quotient : quotient;
  } else {
    return opaque(left.type, lanes_of(left, right));
  }
  return joined(result, left, right);
}

Polynomial Evaluator::truncated_quotient(const Polynomial& dividend, const Polynomial& divisor) {
  const AtomId is_positive = terms_.at_least_zero(dividend);
  Polynomial down = terms_.quotient(dividend, divisor);
  if (is_positive == Terms::yes || Inequalities(terms_, call_.facts).holds(is_positive)) return down;
  return terms_.choice(is_positive, down, -terms_.quotient(-dividend, divisor));
}

Polynomial Evaluator::as_real(const Value& value) {
  if (value.real == Value::Real::inexact) return value.term;
  const auto constant = [&](double number) { return terms_.real(RealOp::constant, false, {}, number); };
  const auto denominator = static_cast<double>(value.denominator);
  if (const auto known = value.term.constant()) return constant(static_cast<double>(*known) / denominator);
  const Polynomial whole = terms_.real(RealOp::of_integer, false, {value.term});
  return value.denominator == 1 ? whole : terms_.real(RealOp::divide, false, {whole, constant(denominator)});
}

Value Evaluator::real_binary(std::string_view sign, const Value& left, const Value& right) {
  static const std::map<std::string_view, RealOp> operations{
      {"+", RealOp::add},    {"-", RealOp::subtract},  {"*", RealOp::multiply},
      {"/", RealOp::divide}, {"min", RealOp::minimum}, {"max", RealOp::maximum}};
  const auto operation = operations.find(sign);
  if (left.real == Value::Real::unknown || right.real == Value::Real::unknown ||
      (operation == operations.end() && !is_comparison(sign))) {
    return opaque(is_comparison(sign) ? Type::boolean() : left.type, lanes_of(left, right));
  }
  if (left.real == Value::Real::exact && right.real == Value::Real::exact) {
    const Polynomial first = left.term * right.denominator;
    const Polynomial second = right.term * left.denominator;
    const Integer common = left.denominator * right.denominator;
    const Integer divisor = right.term.constant().value_or(0);
    if (is_comparison(sign)) return truth(compare(sign, first - second), {});
    std::optional<Value> result;
    if (sign == "+" || sign == "-")
      result = exact_real(sign == "+" ? first + second : first - second, common);
    if (sign == "*" && (left.term.constant() || right.term.constant()))
      result = exact_real(left.term * right.term, common);
    if (sign == "/" && divisor > 0 && (divisor & (divisor - 1)) == 0)
      result = exact_real(first, left.denominator * divisor);
    if (result) {
      const Integer shared =
          common_divisor((result->term * Polynomial::of(Terms::lane)).content(), result->denominator);
      const Value reduced = exact_real(result->term.floored(shared), result->denominator / shared);
      const auto is_small = [](const Polynomial::Term& term) {
        return std::max(term.coefficient, -term.coefficient) <= exact_limit;
      };
      if (reduced.denominator <= exact_limit && std::ranges::all_of(reduced.term.terms(), is_small))
        return reduced;
    }
  }
  const Polynomial first = as_real(left);
  const Polynomial second = as_real(right);
  if (!is_comparison(sign)) {
    return inexact_real(terms_.real(operation->second, left.type.bits == 32, {first, second}),
                        left.type.bits);
  }
  // With a NaN, none of the three holds.
  const auto test = [&](RealOp op, const Polynomial& one, const Polynomial& other) {
    return terms_.is_true(terms_.rounded(terms_.real(op, false, {one, other}), {0, 1}));
  };
  const AtomId equal = test(RealOp::equal, first, second);
  if (sign == "==" || sign == "!=") return truth(sign == "==" ? equal : terms_.negated(equal), {});
  const AtomId strict =
      sign[0] == '<' ? test(RealOp::less, first, second) : test(RealOp::less, second, first);
  return truth(sign.size() == 1 ? strict : terms_.either(strict, equal), {});
}

Value Evaluator::convert(Value value, Type type) {
  if (value.buffer || value.closure >= 0) refuse("a cast of a pointer or a lambda");
  if (type.is_boolean()) {
    const AtomId condition = condition_of(value);
    return truth(condition, value);
  }
  const Value like = value;
  if (value.type.is_integral() && type.is_integral()) {
    // A narrower type keeps the low bits, which are right in any case.
    if (value.type.bits != 0 && (type.bits == 0 || type.bits > value.type.bits)) make_exact(value);
    value.type = type;
    return value;
  }
  if (value.type.is_integral() && type.is_real() && !terms_.summary(value.term).has_data) {
    make_exact(value);
    value = joined(exact_real(value.term), value, {});
  }
  if (!value.type.is_real() || value.real == Value::Real::unknown || (type.is_real() && type.bits < 32) ||
      type.family == Type::Family::unknown) {
    return opaque(type, like.lanes);
  }
  if (type.is_real()) {
    if (type.bits == 32 && value.type.bits != 32) {
      return joined(inexact_real(terms_.real(RealOp::narrow, true, {as_real(value)}), 32), value, {});
    }
    value.type = type;
    return value;
  }
  const Value whole = round_real("trunc", value);
  // A real that does not fit gives any value.
  if (type.bits != 0 && type.bits < 64) {
    return joined({.type = type, .term = terms_.rounded(as_real(value), type.range())}, value, {});
  }
  return joined({.type = type, .term = whole.term}, value, {});
}

Value Evaluator::round_real(std::string_view name, Value value) {
  Polynomial whole;
  if (value.real == Value::Real::exact) {
    const Polynomial divisor = value.denominator;
    whole = name == "trunc" && divisor != 1
                ? truncated_quotient(value.term, divisor)
                : terms_.quotient(value.term + (name == "ceil" ? divisor - 1 : 0), divisor);
  } else {
    if (name != "trunc")
      value.term = terms_.real(name == "ceil" ? RealOp::ceil : RealOp::floor, false, {value.term});
    // Data may be infinite, but what is computed from sizes alone is a size.
    if (name != "trunc" && terms_.summary(value.term).level > 0) return value;
    whole = terms_.rounded(value.term, Range::of_type(64, false));
  }
  return joined(exact_real(whole), value, {});
}

Value Evaluator::choose(Value test, Value first, Value second) {
  const Type type =
      first.type.is_boolean() && second.type.is_boolean() ? first.type : common_type(first, second);
  const int lanes = lanes_of(first, second);
  const AtomId condition = condition_of(test);
  first = convert(std::move(first), type);
  second = convert(std::move(second), type);
  if (!type.is_integral()) return opaque(type, lanes);
  make_exact(first);
  make_exact(second);
  Value result =
      joined({.type = type, .term = terms_.choice(condition, first.term, second.term)}, first, second);
  result = joined(result, test, {});
  result.lanes = lanes;
  return result;
}

Value Evaluator::extreme(Op op, Value left, Value right) {
  const Type type = left.type.is_boolean() && right.type.is_boolean() ? left.type : common_type(left, right);
  left = convert(std::move(left), type);
  right = convert(std::move(right), type);
  if (type.is_real()) return joined(real_binary(op == Op::minimum ? "min" : "max", left, right), left, right);
  if (!type.is_integral()) return opaque(type, lanes_of(left, right));
  make_exact(left);
  make_exact(right);
  Value result{.type = type};
  // By the guards alone, so that the wrapper and every loop get the same form.
  Inequalities guards(terms_, call_.facts);
  const Polynomial lead = (left.term - right.term) * (op == Op::maximum ? 1 : -1);
  const bool is_of_sizes = terms_.summary(lead).level == 0 && !terms_.summary(lead).has_data;
  result.term = is_of_sizes && guards.at_least_zero(lead)    ? left.term
                : is_of_sizes && guards.at_least_zero(-lead) ? right.term
                                                             : terms_.extreme(op, left.term, right.term);
  return joined(result, left, right);
}

std::optional<Value> Evaluator::call_common(std::string_view name, const std::vector<Value>& arguments) {
  if (arguments.empty()) return {};
  const Value& first = arguments[0];
  const bool is_minimum = is_one_of(name, {"min", "minimum", "min_propagate_nan", "clamp_max"});
  if (arguments.size() >= 2 &&
      (is_minimum || is_one_of(name, {"max", "maximum", "max_propagate_nan", "clamp_min"}))) {
    // Triton's are reductions.
    if (dialect_ == Dialect::triton && name.size() == 3) return {};
    Value result = first;
    for (size_t i = 1; i < arguments.size(); ++i) {
      result = extreme(is_minimum ? Op::minimum : Op::maximum, result, arguments[i]);
    }
    return result;
  }
  if (arguments.size() == 2 && first.type.is_integral() && arguments[1].type.is_integral()) {
    if (is_one_of(name, {"div_floor_integer", "floor_divide_integral"}))
      return binary("floor/", first, arguments[1]);
    if (is_one_of(name, {"mod", "remainder_integral", "remainder_integer"})) {
      // For a divisor of 0 they give 0.
      if (!is_known(arguments[1].term - 1)) return opaque(common_type(first, arguments[1]), first.lanes);
      return binary(name == "mod" ? "%" : "floor%", first, arguments[1]);
    }
  }
  if (arguments.size() != 1) return {};
  if (name == "abs" && first.type.family == Type::Family::integer)
    return extreme(Op::maximum, first, unary("-", first));
  if (!is_one_of(name, {"floor", "ceil", "trunc"}) || first.buffer) return {};
  const Value real = first.type.is_integral() ? convert(first, Type::real(64)) : first;
  if (real.real == Value::Real::unknown) return opaque(real.type, real.lanes);
  Value whole = round_real(name, real);
  if (dialect_ == Dialect::python) return convert(whole, Type::integer(0));
  return convert(whole, real.type);
}

bool Evaluator::is_known(const Polynomial& at_least_zero) {
  return terms_.range_of(at_least_zero).low >= 0 || Inequalities(terms_, facts_).at_least_zero(at_least_zero);
}

void Evaluator::assume(AtomId condition, Fact::Origin origin) {
  if (condition == Terms::yes || std::ranges::count(facts_, condition, &Fact::condition) > 0) {
    // What a check or a derivation has shown may hold on more paths than this one.
    const bool is_needed = origin == Fact::Origin::control && condition != Terms::yes &&
                           std::ranges::none_of(facts_, [&](const Fact& fact) {
                             return fact.condition == condition && fact.origin == origin;
                           });
    if (is_needed) facts_.push_back({condition, origin});
    return;
  }
  const Atom& atom = terms_[condition];
  if (atom.op == Op::both) {
    for (const Polynomial& part : atom.arguments) assume(part.atom(), origin);
    return;
  }
  facts_.push_back({condition, origin});
  derive_from(condition);
}

/// Adds what follows from a fact, and what the cheap reasoning would not find itself.
void Evaluator::derive_from(AtomId condition) {
  const Atom& fact = terms_[condition];
  const auto derive = [&](const Polynomial& value) {
    assume(terms_.at_least_zero(value), Fact::Origin::derived);
  };
  if (fact.op == Op::either) {
    for (const size_t side : {0, 1}) {
      if (Inequalities(terms_, facts_).holds(terms_.negated(fact.arguments[side].atom()))) {
        assume(fact.arguments[1 - side].atom(), Fact::Origin::derived);
        return;
      }
    }
  }
  if (fact.op != Op::at_least_zero || fact.top == 0) return;
  const Atom& top = terms_[fact.top];
  const Polynomial& value = fact.arguments[0];
  const Integer sign = value.coefficient(fact.top).constant().value_or(0);
  const Polynomial rest = value - Polynomial::of(fact.top) * sign;
  if (top.op == Op::variable && sign == 1 && top.level > 0 && terms_.summary(rest).level == 0) {
    // A loop's tail is one iteration.
    if (is_known(-value)) derive(-value);
  } else if (top.op == Op::quotient && (sign == 1 || sign == -1) && top.arguments[1].constant()) {
    const Polynomial& divisor = top.arguments[1];
    derive(divisor * rest + (sign == 1 ? top.arguments[0] : divisor - 1 - top.arguments[0]));
  } else if ((top.op == Op::minimum && sign > 0) || (top.op == Op::maximum && sign < 0)) {
    for (const Polynomial& part : top.arguments) derive(rest + part * sign);
  }
}

Polynomial Evaluator::enter(Iteration iteration) {
  if (loops_.size() >= 24) refuse("more than 24 nested loops");
  const Integer most = terms_.range_of(iteration.count).high;
  iteration.variable =
      terms_.fresh(Op::variable, {0, most == Range::endless ? most : std::max<Integer>(most, 1)});
  iteration.line = line_;
  const Polynomial variable = Polynomial::of(iteration.variable);
  if (iteration.header.empty()) {
    assume(terms_.at_least_zero(iteration.count - 1), Fact::Origin::derived);
    assume(terms_.at_least_zero(iteration.count - 1 - variable), Fact::Origin::control);
  }
  loops_.push_back(std::make_shared<Iteration>(std::move(iteration)));
  return variable;
}

Polynomial Evaluator::enter_range(const Polynomial& start, const Polynomial& end, Integer step,
                                  Iteration iteration) {
  iteration.count = terms_.quotient(end - start + step - 1, step);
  const Polynomial counter = start + enter(std::move(iteration)) * step;
  assume(terms_.at_least_zero(end - 1 - start), Fact::Origin::derived);
  assume(terms_.at_least_zero(end - 1 - counter), Fact::Origin::control);
  return counter;
}

void Evaluator::record(Access::Mode mode, const Value& pointer, bool is_certain) {
  if (!pointer.buffer) refuse("an access through what is not known to be a pointer");
  if (call_.accesses.size() >= access_limit) refuse("a kernel of this size");
  if (terms_.summary(pointer.term).has_lane) refuse("an address that is a vector");
  const Scope scope(*this);
  // A check that was made under a mask says more once the mask holds.
  for (size_t i = 0; i < facts_.size() && terms_.summary(pointer.term).has_data; ++i) {
    const AtomId condition = facts_[i].condition;
    if (facts_[i].origin == Fact::Origin::check && terms_[condition].op == Op::either) derive_from(condition);
  }
  rely_on(pointer);
  call_.accesses.push_back({mode, pointer.buffer->storage, pointer.buffer->contents, pointer.term, loops_,
                            facts_, line_, pointer.pointer, is_certain});
}

Value Evaluator::loaded(const Value& pointer, int lanes) {
  Value value{.type = pointer.type, .lanes = lanes};
  if (!value.type.is_integral()) return value;
  const bool is_input = model_.storages[pointer.buffer->storage].place == Storage::Place::input;
  value.term =
      Polynomial::of(terms_.fresh(is_input ? Op::input : Op::opaque, value.type.range(), variables(lanes)));
  return value;
}

Value Evaluator::pointer_to(size_t position, std::string_view name, Type type) {
  if (position >= call_.arguments.size() || !call_.arguments[position].view) {
    refuse(fmt::format("{}, whose argument is not known to be a tensor", name));
  }
  Call::Argument& argument = call_.arguments[position];
  const int bytes = model_.storages[argument.view->storage].element_bytes;
  if (type.bits == 0 || (bytes != 0 && bytes * 8 != type.bits)) {
    refuse(fmt::format("{}, whose elements differ in size from its buffer's", name));
  }
  argument.element_bytes = type.bits / 8;
  return {.type = type, .term = argument.view->offset, .buffer = argument.view, .pointer = name};
}

Value Evaluator::scalar_at(size_t position, Type type) {
  if (position >= call_.arguments.size()) refuse("a call with too few arguments");
  const Call::Argument& argument = call_.arguments[position];
  if (argument.view || type.family != Type::Family::integer) return opaque(type);
  return {.type = type, .term = argument.scalar};
}

}  // namespace assay::prove
