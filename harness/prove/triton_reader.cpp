#include <fmt/format.h>

#include <ranges>
#include <set>

#include "harness/prove/evaluator.hpp"
#include "harness/prove/readers.hpp"

namespace assay::prove {
namespace {

/// Runs through a Triton kernel for one symbolic element of each block.
///
/// The launcher chooses XBLOCK and its like among the powers of two up to a limit. So `program_id * XBLOCK +
/// arange(0, XBLOCK)` becomes one variable, which runs to the extent rounded up to that limit: every smaller
/// block reaches only a part of that. Used in any other way, the three are known only by their ranges.
class TritonReader : Evaluator {
  using Form = Expression::Form;

 public:
  TritonReader(GraphModel& model, Call& call) : Evaluator(model, Dialect::triton, call) {}

  void read(const Unit& unit, const Function& kernel) {
    line_ = kernel.line + 1;
    if (kernel.parameters.empty()) refuse("a kernel without parameters");
    const Tokens decorators(unit.tokens.data(), kernel.parameters.data());
    const std::string_view grid = setting(decorators, "grid_type");
    // Older versions name no grid, and launch these three kinds of kernel over their extents.
    const auto heuristic = std::ranges::find_if(decorators, [](const Token& token) {
      return token.is_any({"pointwise", "reduction", "persistent_reduction"});
    });
    has_plain_grid_ = grid.empty() ? heuristic != decorators.end()
                                   : grid == "Grid1D" || grid == "Grid2D" || grid == "Grid3D";
    folds_y_ = grid == "Grid2DWithYZOverflow";
    size_t position = 0;
    for (const Tokens parameter : split_outer(kernel.parameters, ",")) {
      if (parameter.empty()) refuse("a parameter without a name");
      const std::string_view name = parameter[0].text;
      names_[name] = has_outer(parameter, {"constexpr"})
                         ? block_size(name)
                         : argument(position++, name, setting(decorators, name));
      if (name.ends_with("numel") && names_[name].type.is_integral()) extents_[name[0]] = names_[name].term;
    }
    const Statements body = parse_statements(kernel.body, Language::python);
    run(body);
  }

 private:
  /// The counter of a loop over blocks, or a program's id times its block.
  struct Start {
    Polynomial term;
    Polynomial block;
    Polynomial extent;
    bool is_folded = false;  ///< spread over two axes of the grid, whose product may be a few blocks too many
  };

  /// The text after `'key':` in the decorators' dictionaries.
  static std::string_view setting(Tokens tokens, std::string_view key) {
    const std::string quoted = fmt::format("'{}'", key);
    for (size_t i = 0; i + 2 < tokens.size(); ++i) {
      const std::string_view value = tokens[i + 2].text;
      if (tokens[i].is(quoted) && tokens[i + 1].is(":") && value.size() > 2 && value[0] == '\'')
        return value.substr(1, value.size() - 2);
    }
    return {};
  }

  Value block_size(std::string_view name) {
    const auto largest = model_.largest_blocks.find(name);
    if (largest == model_.largest_blocks.end()) return {};
    return integer(blocks_.emplace_back(Polynomial::of(terms_.fresh(Op::variable, {1, largest->second}))), 0);
  }

  Value argument(size_t position, std::string_view name, std::string_view type) {
    if (type.starts_with('*')) return pointer_to(position, name, Type::named(type.substr(1)));
    Value value = scalar_at(position, type == "constexpr" ? Type::integer(0) : Type::named(type));
    // The launcher converts it, so it must fit however it is used.
    if (value.type.is_integral()) value.term = index_of(value);
    return value;
  }

  void run(const Statements& statements) {
    for (const Statement& statement : statements) {
      line_ = statement.keyword.line + 1;
      if (statement.form == Statement::Form::simple) {
        run_simple(statement);
      } else if (statement.form == Statement::Form::branch) {
        const AtomId condition = test_of(evaluate(statement.tokens, statement));
        const auto before = names_;
        run_under(condition, statement.body);
        names_ = before;
        run_under(terms_.negated(condition), statement.otherwise);
        forget(statement.body);
        forget(statement.otherwise);
      } else if (statement.keyword.is("for")) {
        run_loop(statement);
      } else {
        refuse(fmt::format("the statement `{}`", statement.keyword.text));
      }
    }
  }

  void run_under(AtomId condition, const Statements& body) {
    const Scope scope(*this);
    assume(condition, Fact::Origin::control);
    run(body);
    indices_.clear();
  }

  void run_simple(const Statement& statement) {
    const Tokens tokens = statement.tokens;
    const size_t sign = find_assignment(tokens);
    // What follows an early return is read as if it always ran, which shows no fewer accesses.
    if (tokens[0].is_any({"pass", "return"}) && tokens.size() == 1) return;
    if (tokens[0].is_any({"break", "continue", "return"})) refuse(fmt::format("`{}`", tokens[0].text));
    const Value value = evaluate(sign < tokens.size() ? tokens.subspan(sign + 1) : tokens, statement);
    if (sign == tokens.size()) return;
    forget(statement);
    if (tokens[sign].is("=") && (sign == 1 || tokens[1].is(":"))) names_[tokens[0].text] = stored(value);
  }

  void forget(const Statement& statement) {
    const Tokens tokens = statement.tokens;
    const size_t end =
        statement.form == Statement::Form::simple ? find_assignment(tokens) : find_outer(tokens, {"in"});
    for (const Token& target : tokens.first(end < tokens.size() ? end : 0)) names_.erase(target.text);
    forget(statement.body);
    forget(statement.otherwise);
  }

  void forget(const Statements& statements) {
    for (const Statement& statement : statements) forget(statement);
  }

  void run_loop(const Statement& loop) {
    if (!token_at(loop.tokens, 1).is("in")) refuse("this form of `for`");
    const Expression range = parse_expression(loop.tokens.subspan(2), Language::python, loop);
    if (range.form != Form::call ||
        (range.operands[0].text != "range" && range.operands[0].text != "static_range")) {
      refuse("this form of `for`");
    }
    std::vector<Value> limits = arguments_of(range).positional;
    if (limits.empty()) refuse("this form of `for`");
    if (limits.size() == 1) limits.insert(limits.begin(), integer(0, 0));
    const Polynomial start = index_of(limits[0]);
    const Polynomial end = index_of(limits[1]);
    const Polynomial step = limits.size() > 2 ? index_of(limits[2]) : 1;
    if (!is_known(step - 1)) refuse("a loop whose step may not be positive");
    const int bits = std::max({32, limits[0].type.bits, limits[1].type.bits});
    forget(loop);
    const Scope scope(*this);
    const size_t starts = starts_.size();
    Polynomial counter;
    if (const auto constant = step.constant()) {
      counter = enter_range(start, end, *constant, {});
      index_of(integer(counter + step, bits));
    } else {
      counter = start + Polynomial::of(terms_.fresh(Op::variable, {0, Range::endless}));
      assume(terms_.at_least_zero(end - 1 - counter), Fact::Origin::derived);
      if (start == 0) starts_.push_back({counter, step, end});
      // The counter passes the end once.
      index_of(integer(start == 0 && step.atom() != 0 ? rounded_up(end, step) : end + step, bits));
    }
    names_[loop.tokens[0].text] = integer(counter, bits);
    run(loop.body);
    forget(loop);
    starts_.resize(starts);
    indices_.clear();
  }

  Polynomial rounded_up(const Polynomial& extent, const Polynomial& block) {
    const Integer largest = terms_.range_of(block).high;
    if (!is_block(block)) refuse("a loop whose step is not a block");
    return terms_.quotient(extent + largest - 1, largest) * largest;
  }

  bool is_block(const Polynomial& term) const { return std::ranges::count(blocks_, term) > 0; }

  Value program_id(const Value& axis, bool is_folded = false) {
    const Integer number = axis.term.constant().value_or(-1);
    if (!axis.type.is_integral() || number < 0 || number > 2) refuse("this form of program_id");
    const char prefix = "xyz"[static_cast<int>(number)];
    const auto block = names_.find(prefix == 'x' ? "XBLOCK" : prefix == 'y' ? "YBLOCK" : "ZBLOCK");
    const bool is_plain = (has_plain_grid_ || is_folded || (folds_y_ && number == 0)) &&
                          block != names_.end() && block->second.type.is_integral() &&
                          extents_.contains(prefix);
    if (const auto size = is_plain && !is_folded ? block->second.term.constant() : std::nullopt) {
      return integer(enter({.count = terms_.quotient(extents_[prefix] + *size - 1, *size)}), 32);
    }
    const Polynomial id = Polynomial::of(terms_.fresh(Op::variable, {0, INT32_MAX - 1}));
    if (is_plain && is_block(block->second.term))
      starts_.push_back({id * block->second.term, block->second.term, extents_[prefix], is_folded});
    return integer(id, 32);
  }

  Value arange(const Value& start, const Value& end) {
    const Polynomial count = index_of(end) - index_of(start);
    if (count.constant()) return integer(start.term + note_lane(enter({.count = count}).atom()), 32);
    const AtomId lane = terms_.fresh(Op::variable, {0, terms_.range_of(count).high});
    assume(terms_.at_least_zero(count - 1 - Polynomial::of(lane)), Fact::Origin::derived);
    if (start.term == 0) aranges_.emplace_back(lane, count);
    return integer(start.term + note_lane(lane), 32);
  }

  Polynomial note_lane(AtomId lane) {
    first_lane_ = first_lane_ == 0 ? lane : first_lane_;
    return Polynomial::of(lane);
  }

  Polynomial enter_blocks(const Start& start) {
    const Polynomial count = rounded_up(start.extent, start.block);
    if (!start.is_folded) return enter({.count = count});
    constexpr int longest_axis = 65535;
    const Polynomial index = Polynomial::of(terms_.fresh(Op::variable, {0, Range::endless}));
    assume(terms_.at_least_zero(count + terms_.quotient(start.extent, longest_axis) - index),
           Fact::Origin::derived);
    return index;
  }

  void rename(Value& sum) override {
    if (sum.buffer || !sum.type.is_integral()) return;
    for (const Start& start : starts_) {
      for (const auto& [lane, count] : aranges_) {
        if (count != start.block || sum.term != start.term + Polynomial::of(lane)) continue;
        if (!indices_.contains(sum.term)) indices_[sum.term] = enter_blocks(start);
        sum.term = indices_[sum.term];
        return;
      }
    }
  }

  /// Inductor writes a maximum of sizes as `a * (a >= b) + b * (b > a)`, and a minimum likewise.
  std::optional<Value> evaluate_idiom(const Expression& sum) override {
    if (folds_y_ && is_folded_id(sum)) return program_id(integer(1), true);
    const auto is_selection = [](const Expression& product) {
      return product.is(Form::binary, "*") && product.operands[1].form == Form::binary &&
             is_same(product.operands[0], product.operands[1].operands[0]);
    };
    if (!is_selection(sum.operands[0]) || !is_selection(sum.operands[1])) return {};
    const Expression& first = sum.operands[0].operands[1];
    const Expression& second = sum.operands[1].operands[1];
    const bool is_maximum = first.text == ">=" && second.text == ">";
    if ((!is_maximum && (first.text != "<=" || second.text != "<")) ||
        !is_same(first.operands[0], second.operands[1]) || !is_same(first.operands[1], second.operands[0])) {
      return {};
    }
    const Value left = evaluate(first.operands[0]);
    return extreme(is_maximum ? Op::maximum : Op::minimum, left, evaluate(first.operands[1]));
  }

  /// `program_id(1) + program_id(2) * num_programs(1)`
  static bool is_folded_id(const Expression& sum) {
    const auto calls = [](const Expression& call, std::string_view name, std::string_view axis) {
      return call.form == Form::call && call.operands.size() == 2 && call.operands[0].text == name &&
             call.operands[1].is(Form::literal, axis);
    };
    const Expression& product = sum.operands[1];
    return calls(sum.operands[0], "program_id", "1") && product.is(Form::binary, "*") &&
           calls(product.operands[0], "program_id", "2") && calls(product.operands[1], "num_programs", "1");
  }

  static bool is_same(const Expression& left, const Expression& right) {
    return left.form == right.form && left.text == right.text &&
           std::ranges::equal(left.operands, right.operands, is_same);
  }

  struct Arguments {
    std::vector<Value> positional;
    std::map<std::string_view, Value> named;

    const Value* find(size_t position, std::string_view name) const {
      if (position < positional.size()) return &positional[position];
      const auto found = named.find(name);
      return found == named.end() ? nullptr : &found->second;
    }
  };

  Arguments arguments_of(const Expression& call) {
    Arguments arguments;
    for (size_t i = 1; i < call.operands.size(); ++i) {
      const Expression& argument = call.operands[i];
      if (argument.is(Form::binary, "=")) {
        arguments.named[argument.operands[0].text] = evaluate(argument);
      } else {
        arguments.positional.push_back(evaluate(argument));
      }
    }
    return arguments;
  }

  void access(Access::Mode mode, const Value& pointer, const Value* mask) {
    const Scope scope(*this);
    if (mask != nullptr) assume(test_of(*mask), Fact::Origin::control);
    record(mode, pointer, /*is_certain=*/false);
  }

  Value evaluate_call(const Expression& call) {
    const Expression& callee = call.operands[0];
    const std::string_view name = callee.text;
    Arguments arguments = arguments_of(call);
    std::vector<Value>& given = arguments.positional;
    static const std::set<std::string_view> modules{"tl", "triton_helpers", "libdevice", "tl_math"};
    if (callee.form == Form::member && !modules.contains(callee.operands[0].text))
      given.insert(given.begin(), evaluate(callee.operands[0]));
    const size_t count = given.size();
    if (count >= 1 && (name == "load" || name == "store" || name.starts_with("atomic_"))) {
      const Access::Mode mode = name == "load"    ? Access::Mode::read
                                : name == "store" ? Access::Mode::write
                                                  : Access::Mode::atomic;
      access(mode, given[0], name == "atomic_cas" ? nullptr : arguments.find(name == "load" ? 1 : 2, "mask"));
      return loaded(given[0], 0);
    }
    if (name == "broadcast_to" && count >= 1) return given[0];
    const auto is_pointer = [](const Value& value) { return value.buffer.has_value(); };
    if (std::ranges::any_of(given, is_pointer) ||
        std::ranges::any_of(arguments.named | std::views::values, is_pointer)) {
      refuse(fmt::format("a pointer that is given to {}", name));
    }
    if (name == "device_assert" && count >= 1 && arguments.named.empty() && count <= 2)
      assume(test_of(given[0]), Fact::Origin::check);
    if (!arguments.named.empty()) return name == "to" && count == 2 ? opaque(given[1].type) : Value();
    if (name == "program_id" && count == 1) return program_id(given[0]);
    if (name == "arange" && count == 2) return arange(given[0], given[1]);
    if ((name == "to" || name == "cast") && count == 2) return convert(given[0], given[1].type);
    if (name == "full" && count == 3) return convert(given[1], given[2].type);
    if (name == "zeros" && count == 2) return convert(integer(0, 0), given[1].type);
    if (name == "where" && count == 3) return choose(given[0], given[1], given[2]);
    if (name == "cdiv" && count == 2)
      return binary("//", binary("+", given[0], binary("-", given[1], integer(1, 0))), given[1]);
    return call_common(name, given).value_or(Value());
  }

  Value evaluate_special(const Expression& expression) override {
    switch (expression.form) {
      case Form::call:
        return evaluate_call(expression);
      case Form::name:
        if (const auto found = names_.find(expression.text); found != names_.end()) return found->second;
        if (expression.text == "False") return truth(Terms::no, {});
        // As a mask, None is none.
        return expression.text == "True" || expression.text == "None" ? truth(Terms::yes, {}) : Value();
      case Form::member:
        if (expression.operands[0].is(Form::name, "tl")) return opaque(Type::named(expression.text));
        evaluate(expression.operands[0]);
        return {};
      case Form::subscript: {
        // One variable cannot stand for the lanes along two axes, so only a new arange gets its axis here.
        const Expression& object = expression.operands[0];
        Value value = evaluate(object);
        const bool is_new = object.form == Form::call && object.operands[0].text == "arange";
        if (is_new || first_lane_ == 0 || terms_.summary(value.term).level < first_lane_) return value;
        if (value.buffer) refuse("a subscript of pointers");
        return opaque(value.type);
      }
      default:
        for (const Expression& item : expression.operands) {
          if (evaluate(item).buffer) refuse("a list of pointers");
        }
        return {};
    }
  }

  std::map<std::string_view, Value> names_;
  std::map<char, Polynomial> extents_;  ///< as they were passed, by the axis
  std::vector<Polynomial> blocks_;
  std::vector<Start> starts_;
  std::vector<std::pair<AtomId, Polynomial>> aranges_;
  std::map<Polynomial, Polynomial> indices_;
  AtomId first_lane_ = 0;
  bool has_plain_grid_ = false;
  bool folds_y_ = false;
};

}  // namespace

void read_triton_kernel(const Unit& unit, const Function& kernel, GraphModel& model, Call& call) {
  TritonReader(model, call).read(unit, kernel);
}

}  // namespace assay::prove
