#include <fmt/format.h>

#include "harness/check/pattern.hpp"
#include "harness/prove/evaluator.hpp"
#include "harness/prove/readers.hpp"

namespace assay::prove {
namespace {

std::string_view text_of(Tokens tokens) { return {tokens.front().text.begin(), tokens.back().text.end()}; }

/// A type's last name and its template arguments: "Vectorized" and "float".
std::pair<std::string_view, Tokens> split_type(Tokens type) {
  std::pair<std::string_view, Tokens> last;
  for (size_t i = 0; i < type.size(); i = step_over(type, i)) {
    if (type[i].is_name() && !type[i].is_any({"const", "__restrict__"})) last = {type[i].text, {}};
    if (type[i].is_any({"<", "("})) last.second = inside(type, i);
  }
  return last;
}

/// Runs through a kernel once, with one symbolic iteration of each loop. The meaning that it gives to
/// at::vec and to Inductor's helpers is that of ATen/cpu/vec and cpp_prefix.h.
class CppReader : Evaluator {
  using Form = Expression::Form;
  using Origin = Fact::Origin;

 public:
  CppReader(GraphModel& model, Call& call) : Evaluator(model, Dialect::cpp, call) {}

  void read(const Function& kernel) {
    line_ = kernel.line + 1;
    names_ = &scopes_.emplace_back();
    const std::vector<Tokens> parameters = split_outer(kernel.parameters, ",");
    if (parameters.size() != call_.arguments.size()) refuse("a call with another number of arguments");
    for (size_t position = 0; position < parameters.size(); ++position) {
      const auto parameter = parse_declaration(parameters[position]);
      if (!parameter) refuse("a parameter without a name");
      const Type type = Type::named(split_type(parameter->type).first);
      const std::string_view name = parameter->name.text;
      bind(name, {has_outer(parameter->type, {"*"}) ? pointer_to(position, name, type)
                                                    : scalar_at(position, type)});
    }
    const Statements body = parse_statements(kernel.body, Language::cpp);
    if (run(body) || early_return_) refuse("return");
  }

 private:
  struct Variable {
    Value value;
    bool is_mutable = false;  ///< and so opaque at each use
    Tokens type;
    size_t depth = 0;  ///< how many loops are around it
  };
  struct Names {
    Names* outer = nullptr;
    std::map<std::string_view, Variable> variables;
  };
  struct Closure {
    const Statement* body;
    Names* names;
  };
  /// What is known of the integers in an array through which a vector is taken apart or put together.
  struct Lanes {
    size_t facts = 0;  ///< how many held at its declaration
    int stores = 0;
    std::optional<Polynomial> term;
    Polynomial count;
    const Iteration* filler = nullptr;
    bool was_read = false;
  };

  class Block {
   public:
    Block(CppReader& reader, Names* outer) : reader_(reader), scope_(reader), before_(reader.names_) {
      reader.names_ = &reader.scopes_.emplace_back(Names{outer, {}});
    }
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block() { reader_.names_ = before_; }

   private:
    CppReader& reader_;
    Scope scope_;
    Names* before_;
  };

  void bind(std::string_view name, Variable variable) { names_->variables[name] = std::move(variable); }

  Variable* find(const Expression& name) const {
    if (name.form != Form::name || !name.operands.empty()) return nullptr;
    for (Names* names = names_; names != nullptr; names = names->outer) {
      if (const auto found = names->variables.find(name.text); found != names->variables.end())
        return &found->second;
    }
    return nullptr;
  }

  // Statements. Each gives the value that it returns, if it always does.

  std::optional<Value> run(const Statements& statements) {
    const Block block(*this, names_);
    for (const Statement& statement : statements) {
      if (auto returned = run(statement)) return returned;
    }
    return {};
  }

  std::optional<Value> run(const Statement& statement) {
    line_ = statement.keyword.line + 1;
    // A statement's checks outlive it, but not the threads that a directive begins.
    std::optional<Scope> threads;
    if (!statement.directives.empty()) threads.emplace(static_cast<Evaluator&>(*this));
    const bool is_divided = read_directives(statement);
    switch (statement.form) {
      case Statement::Form::simple:
        return run_simple(statement);
      case Statement::Form::block:
        return run(statement.body);
      case Statement::Form::branch:
        return run_branch(statement);
      case Statement::Form::loop:
        run_loop(statement, is_divided);
        return {};
      default:
        refuse(fmt::format("the statement `{}`", statement.keyword.text));
    }
  }

  /// Returns whether `omp for` divides the statement.
  bool read_directives(const Statement& statement) {
    static const Pattern harmless(
        R"(#pragma (?:GCC (?:ivdep|unroll \d+)|unroll(?: \d+)?|omp simd simdlen\(\d+\))\s*)");
    static const Pattern parallel(R"(^#pragma omp parallel(?: num_threads\((\d{1,4})\))?\s*$)");
    static const Pattern divided(R"(#pragma omp for(?: simd simdlen\(\d+\))?(?: +collapse\(\d+\))?\s*)");
    static const Pattern single(R"(#pragma omp single\s*)");
    bool is_divided = false;
    for (const Token& directive : statement.directives) {
      if (const auto threads = parallel.find<2>(directive.text);
          threads && parallel_depth() == loops_.size()) {
        const Polynomial count =
            (*threads)[1].empty() ? most_threads() : std::stoi(std::string((*threads)[1]));
        enter({.count = count, .mode = Iteration::Mode::threads});
      } else if (single.matches(directive.text)) {
        enter({.count = 1, .mode = Iteration::Mode::divided});
      } else if (divided.matches(directive.text) && statement.keyword.is("for")) {
        is_divided = true;
      } else if (!harmless.matches(directive.text)) {
        refuse(fmt::format("`{}`", directive.text.substr(0, 60)));
      }
    }
    return is_divided;
  }

  Polynomial most_threads() {
    if (most_threads_ == 0) most_threads_ = terms_.fresh(Op::opaque, {1, 1 << 20});
    return Polynomial::of(most_threads_);
  }

  /// The index among the loops of the parallel region, or their number.
  size_t parallel_depth() const {
    return std::ranges::find(loops_, Iteration::Mode::threads, &Iteration::mode) - loops_.begin();
  }

  std::optional<Value> run_branch(const Statement& branch) {
    const AtomId condition = test_of(evaluate(branch.tokens, branch));
    const auto run_under = [&](AtomId holds, const Statements& body) {
      const Scope scope(*this);
      if (!body.empty()) assume(holds, Origin::control);
      return run(body);
    };
    const auto first = run_under(condition, branch.body);
    const auto second = run_under(terms_.negated(condition), branch.otherwise);
    if (first && second) return choose(truth(condition, {}), *first, *second);
    if (first || second) {
      early_return_ = true;
    }
    return {};
  }

  void run_loop(const Statement& loop, bool is_divided) {
    const std::vector<Tokens> parts = split_outer(loop.tokens, ";");
    const auto counter =
        loop.keyword.is("for") && parts.size() == 3 ? parse_declaration(parts[0]) : std::nullopt;
    if (!counter) refuse(fmt::format("this form of `{}`", loop.keyword.text));
    const std::string_view name = counter->name.text;
    const Type type = Type::named(split_type(counter->type).first);
    const Tokens test = parts[1];
    const Tokens advance = parts[2];
    const bool counts_up = advance.size() == 2 && has_outer(advance, {"++"}) && has_outer(advance, {name});
    const bool adds = token_at(advance, 0).is(name) && token_at(advance, 1).is("+=");
    // The counter's own name must not stand in its limit or step, where it would mean an outer variable.
    const auto mentions = [&](Tokens tokens) { return std::ranges::count(tokens, name, &Token::text); };
    if (type.family != Type::Family::integer || type.is_unsigned || !token_at(test, 0).is(name) ||
        !token_at(test, 1).is_any({"<", "<="}) || !(counts_up || adds) ||
        mentions(test) + mentions(advance) != 2 ||
        has_outer(test.subspan(2), {"&&", "||", "?", "&", "|", "^", "==", "!=", ",", ">", ">=", "<="})) {
      refuse("this form of `for`");
    }
    const Polynomial start = index_of(convert(evaluate(counter->value, loop), type));
    const Polynomial end = limit_of(test.subspan(2), loop) + (test[1].is("<=") ? 1 : 0);
    const Integer step = adds ? index_of(evaluate(advance.subspan(2), loop)).constant().value_or(0) : 1;
    if (step <= 0) refuse("a loop whose step is not a positive constant");
    index_of({.type = type, .term = end + step});

    const Block block(*this, names_);
    const std::string reversed = fmt::format(
        "{0} {1} = ({2}) + c10::div_floor_integer<int64_t>(({3}) - ({2}) - {4}, {5}) * {5}; {1} >= ({2}); "
        "{1} -= {5}",
        text_of(counter->type), name, text_of(counter->value), text_of(test.subspan(2)),
        test[1].is("<") ? 1 : 0, step);
    const Polynomial value =
        enter_range(start, end, step,
                    {.mode = is_divided ? Iteration::Mode::divided : Iteration::Mode::serial,
                     .header = text_of(loop.tokens),
                     .reversed = reversed});
    bind(name, {{.type = type, .term = value}});
    const bool returned_before = std::exchange(early_return_, false);
    if (run(loop.body) || early_return_) refuse("return in a loop");
    early_return_ = returned_before;
  }

  /// The limit is evaluated in each iteration, so it must not be one that can change.
  Polynomial limit_of(Tokens tokens, const Statement& loop) {
    Value limit = evaluate(tokens, loop);
    const bool is_whole = limit.type.is_integral() && !limit.type.is_unsigned;
    if (!is_whole && (limit.real != Value::Real::exact || limit.denominator != 1))
      refuse("this form of `for`");
    for (const Token& token : tokens) {
      const Variable* variable = find({.form = Form::name, .text = token.text});
      if (variable != nullptr && (variable->is_mutable || variable->value.buffer))
        refuse("a loop whose limit may change");
    }
    return index_of(std::move(limit));
  }

  std::optional<Value> run_simple(const Statement& statement) {
    const Tokens tokens = statement.tokens;
    if (tokens.empty()) return {};
    if (tokens[0].is("return")) return evaluate(tokens.subspan(1), statement);
    if (const auto declaration = parse_declaration(tokens)) {
      declare(*declaration, statement);
    } else if (const size_t sign = find_assignment(tokens); sign < tokens.size()) {
      assign(parse_expression(tokens.first(sign), Language::cpp, statement), tokens[sign].is("="),
             evaluate(tokens.subspan(sign + 1), statement));
    } else if (tokens[0].is_any({"break", "continue", "goto", "throw"})) {
      refuse(fmt::format("`{}`", tokens[0].text));
    } else {
      evaluate(tokens, statement);
    }
    return {};
  }

  void declare(const Declaration& declaration, const Statement& statement) {
    const std::string_view name = declaration.name.text;
    const auto [type_name, templates] = split_type(declaration.type);
    const std::vector<Tokens> parts = split_outer(templates, ",");
    if (has_outer(declaration.type, {"&"})) refuse("a reference");
    if (has_outer(declaration.value, {","})) refuse("several declarations in one");
    if (!declaration.extent.empty() || (type_name == "array" && parts.size() == 2)) {
      const bool is_plain = !declaration.extent.empty();
      if (!declaration.value.empty() || !declaration.arguments.empty())
        refuse("an array with initial values");
      const Value element = value_of_type(is_plain ? declaration.type : parts[0], statement);
      const Polynomial count = index_of(evaluate(is_plain ? declaration.extent : parts[1], statement));
      bind(name, {allocate(name, element.lanes == 0 ? element.type : Type(), count, Storage::Place::stack)});
      return;
    }
    Value value;
    if (!declaration.value.empty()) value = evaluate(declaration.value, statement);
    for (const Tokens argument : split_outer(inside(declaration.arguments, 0), ",")) {
      require_number(evaluate(argument, statement), type_name);
    }
    if (step_over(declaration.arguments, 0) < declaration.arguments.size())
      refuse("several declarations in one");
    if (value.buffer) {
      const bool is_same =
          type_name == "auto" || type_name == "unique_ptr" ||
          (has_outer(declaration.type, {"*"}) && Type::named(type_name).bits == value.type.bits);
      if (!is_same) refuse("a cast of a pointer");
      if (value.pointer.empty()) model_.storages[value.buffer->storage].name = value.pointer = name;
      bind(name, {value});
    } else if (type_name == "auto") {
      bind(name, {stored(value)});
    } else {
      const Value declared = value_of_type(declaration.type, statement);
      // Accumulators are what changes. Any other variable that is assigned to is refused then.
      const bool is_tracked = declared.lanes == 0 && declared.type.is_integral() &&
                              !declaration.value.empty() && !name.starts_with("tmp_acc") &&
                              !has_outer(declaration.type, {"static"});
      if (has_outer(declaration.type, {"*"})) refuse("a pointer to what is not a buffer");
      bind(name, is_tracked ? Variable{stored(convert(value, declared.type))}
                            : Variable{declared, true, declaration.type,
                                       has_outer(declaration.type, {"static"}) ? 0 : loops_.size()});
    }
  }

  Value allocate(std::string_view name, Type type, const Polynomial& count, Storage::Place place) {
    const View view = model_.allocate({.name = std::string(name),
                                       .place = place,
                                       .layout = Layout{{count}, {1}},
                                       .element_bytes = type.bits / 8,
                                       .depth = loops_.size()},
                                      place == Storage::Place::heap);
    if (place == Storage::Place::stack) arrays_[view.storage].facts = facts_.size();
    return {.type = type, .buffer = view, .pointer = name};
  }

  void assign(const Expression& target, bool replaces, const Value& value) {
    // Inductor keeps the address of an error flag in a global.
    if (target.is(Form::name, "inductor_cpu_integer_div_error_flag")) return;
    require_number(value, "an assignment");
    if (target.form == Form::subscript) {
      const Value pointer = element_of(target);
      if (!replaces) record(Access::Mode::read, pointer);
      record(Access::Mode::write, pointer);
      // Only `array[i] = ...`, as all that a loop over i does, tells what the array holds.
      const Iteration* loop = loops_.empty() ? nullptr : loops_.back().get();
      const bool fills = replaces && loop != nullptr && pointer.term.atom() == loop->variable;
      remember(pointer, fills ? convert(value, pointer.type) : Value(), fills ? loop : nullptr,
               fills ? loop->count : 0);
    } else if (Variable* variable = find(target); variable != nullptr && variable->is_mutable) {
      note_change(target.text, *variable);
    } else {
      refuse(fmt::format("an assignment to {}", target.form == Form::name ? target.text : "an expression"));
    }
  }

  void note_change(std::string_view name, const Variable& variable) {
    const size_t parallel = parallel_depth();
    const bool is_single = std::ranges::any_of(loops_, [](const auto& loop) {
      return loop->mode == Iteration::Mode::divided && loop->header.empty();
    });
    if (parallel < loops_.size() && variable.depth <= parallel && !is_single && !call_.shared) {
      call_.shared.emplace(fmt::format("{}, which threads share", name), line_);
    }
  }

  // Arrays of lanes.

  /// Notes a store of `value` to the first `count` elements: by a vector, or by each iteration of `loop`.
  void remember(const Value& pointer, const Value& value, const Iteration* loop, const Polynomial& count) {
    const auto found = arrays_.find(pointer.buffer->storage);
    if (found == arrays_.end()) return;
    Lanes& lanes = found->second;
    if (lanes.was_read) refuse("an array of indices that changes");
    lanes.term.reset();
    const size_t depth = model_.storages[pointer.buffer->storage].depth + (loop == nullptr ? 0 : 1);
    const auto is_branch = [&](const Fact& fact) {
      return fact.origin == Origin::control &&
             (loop == nullptr ||
              fact.condition != terms_.at_least_zero(count - 1 - Polynomial::of(loop->variable)));
    };
    if (++lanes.stores > 1 || value.type.family != Type::Family::integer ||
        value.type.bits != pointer.type.bits || loops_.size() != depth ||
        std::any_of(facts_.begin() + static_cast<ptrdiff_t>(std::min(lanes.facts, facts_.size())),
                    facts_.end(), is_branch)) {
      return;
    }
    rely_on(value);
    Terms::Replacements replacements;
    if (loop != nullptr) replacements[loop->variable] = Polynomial::of(Terms::lane);
    lanes.term = terms_.substitute(value.term, replacements);
    lanes.count = count;
    lanes.filler = loop;
  }

  Lanes* remembered(const Value& pointer) {
    const auto found = arrays_.find(pointer.buffer->storage);
    if (found == arrays_.end() || !found->second.term) return nullptr;
    // Until its loop ends, the array is not full.
    if (std::ranges::any_of(loops_, [&](const auto& loop) { return loop.get() == found->second.filler; }))
      return nullptr;
    found->second.was_read = true;
    return &found->second;
  }

  Polynomial at_lane(const Polynomial& term, const Polynomial& lane) {
    Terms::Replacements replacements{{Terms::lane, lane}};
    return terms_.substitute(term, replacements, [&](AtomId condition) {
      if (terms_[condition].has_data || terms_[condition].has_real) return condition;
      Inequalities known(terms_, facts_);
      return known.holds(condition)                   ? Terms::yes
             : known.holds(terms_.negated(condition)) ? Terms::no
                                                      : condition;
    });
  }

  /// What was checked of all lanes holds for this one.
  void apply_checks(const Polynomial& lane) {
    // NOLINTNEXTLINE(modernize-loop-convert): `assume` adds to the facts.
    for (size_t i = 0, end = facts_.size(); i < end; ++i) {
      const Atom& fact = terms_[facts_[i].condition];
      if (fact.op != Op::all_lanes || facts_[i].origin != Origin::check) continue;
      if (!is_known(lane) || !is_known(fact.arguments[1] - 1 - lane)) continue;
      assume(terms_.is_true(at_lane(fact.arguments[0], lane)), Origin::check);
    }
  }

  Value element_of(const Expression& subscript) {
    if (subscript.operands.size() != 2) refuse("this subscript");
    const Value base = evaluate(subscript.operands[0]);
    if (!base.buffer) refuse("a subscript of what is not a buffer");
    return binary("+", base, evaluate(subscript.operands[1]));
  }

  Value load(const Value& pointer) {
    record(Access::Mode::read, pointer);
    const Lanes* lanes = remembered(pointer);
    if (lanes == nullptr || !is_known(pointer.term) || !is_known(lanes->count - 1 - pointer.term))
      return loaded(pointer, 0);
    apply_checks(pointer.term);
    return {.type = pointer.type, .term = at_lane(*lanes->term, pointer.term)};
  }

  // Vectors.

  /// A value of the type, with no term. The family is unknown for a class.
  Value value_of_type(std::string_view name, Tokens templates, const Statement& statement) {
    const std::vector<Tokens> parts = split_outer(templates, ",");
    if (name == "decltype") return type_of(parse_expression(templates, Language::cpp, statement));
    if (parts.empty()) return {.type = Type::named(name)};
    if (name == "make_unsigned_t" || name == "make_signed_t") {
      return {.type = Type::integer(value_of_type(parts[0], statement).type.bits, name == "make_unsigned_t")};
    }
    if (name != "Vectorized" && name != "VectorizedN" && name != "VecMask") return {};
    Value vector = vector_of(parts[0], parts.size() > 1 ? parts[1] : Tokens());
    if (name == "VecMask") vector.type = Type::boolean();
    return vector;
  }

  Value value_of_type(Tokens type, const Statement& statement) {
    const auto [name, templates] = split_type(type);
    return value_of_type(name, templates, statement);
  }

  Value type_of(const Expression& unevaluated) {
    const Scope scope(*this);
    const size_t accesses = call_.accesses.size();
    const size_t arithmetic = call_.arithmetic.size();
    const Value value = evaluate(unevaluated);
    call_.accesses.resize(accesses);
    call_.arithmetic.resize(arithmetic);
    return value.buffer ? Value() : Value{.type = value.type, .lanes = value.lanes};
  }

  Value vector_of(Tokens element, Tokens registers) {
    const Type type = Type::named(split_type(element).first);
    const Integer count = registers.empty() ? 1 : evaluate(registers, {}).term.constant().value_or(0);
    if (type.bits == 0 || count < 1 || count > 4 || model_.vector_bytes == 0)
      refuse("a vector of unknown width");
    return {.type = type, .lanes = static_cast<int>(count) * model_.vector_bytes * 8 / type.bits};
  }

  /// Records an access to `count` neighbours, or to those among them that the mask has.
  void access_lanes(Access::Mode mode, Value pointer, const Polynomial& count, int lanes,
                    const Value* mask = nullptr) {
    // Some versions copy `count` elements whatever the width, and would take a negative count for a huge one.
    if (!is_known(count)) refuse("a count of lanes that may be negative");
    const bool is_certain = lanes > 0 && is_known(lanes - count);
    const Scope scope(*this);
    const Polynomial lane = enter({.count = count, .mode = Iteration::Mode::lanes});
    if (mask != nullptr) {
      rely_on(*mask);
      assume(terms_.is_true(at_lane(mask->term, lane)), Origin::control);
    }
    pointer.term = pointer.term + lane;
    record(mode, pointer, is_certain);
  }

  Polynomial count_of(const std::vector<Value>& arguments, size_t position, int lanes) {
    if (position < arguments.size()) return index_of(arguments[position]);
    if (lanes <= 0) refuse("a vector of unknown width");
    return lanes;
  }

  Value load_vector(const Value& vector, const std::vector<Value>& arguments, const Value* mask = nullptr) {
    const Value& pointer = arguments[0];
    if (!pointer.buffer) refuse("a load through what is not known to be a pointer");
    if (vector.type.bits != pointer.type.bits) refuse("a load that changes the size of the elements");
    const Polynomial count = count_of(arguments, 1, mask != nullptr ? mask->lanes : vector.lanes);
    access_lanes(Access::Mode::read, pointer, count, vector.lanes, mask);
    Value value = loaded({.type = vector.type, .buffer = pointer.buffer}, vector.lanes);
    const Lanes* lanes = remembered(pointer);
    if (lanes != nullptr && mask == nullptr && pointer.term == 0 && vector.type.is_integral() &&
        is_known(lanes->count - count)) {
      const AtomId is_loaded = terms_.at_least_zero(count - 1 - Polynomial::of(Terms::lane));
      value.term = count == vector.lanes ? *lanes->term : terms_.choice(is_loaded, *lanes->term, value.term);
    }
    return value;
  }

  void store_vector(const Value& vector, const std::vector<Value>& arguments) {
    const Value& pointer = arguments[0];
    if (!pointer.buffer) refuse("a store through what is not known to be a pointer");
    if (vector.lanes == 0 || vector.type.bits != pointer.type.bits)
      refuse("a store of a vector whose type is not known");
    const Polynomial count = count_of(arguments, 1, vector.lanes);
    access_lanes(Access::Mode::write, pointer, count, vector.lanes);
    remember(pointer, pointer.term == 0 && call_.accesses.back().is_certain ? vector : Value(), nullptr,
             count);
  }

  /// `blendv(a, b, mask)` and `set(a, b, count)` take from b where the mask or the count says so.
  Value call_static(const Value& type, std::string_view name, const std::vector<Value>& arguments) {
    const size_t count = arguments.size();
    if (name == "loadu" && count >= 1 && count <= 2) return load_vector(type, arguments);
    if (name == "loadu_one_fourth" && count == 1)
      return load_vector(type, {arguments[0], integer(type.lanes / 4)});
    if (name == "from" && count >= 1 && count <= 2 && arguments[0].buffer) {
      return convert(load_vector({.type = arguments[0].type, .lanes = type.lanes}, arguments),
                     Type::boolean());
    }
    for (const Value& argument : arguments) require_number(argument, name);
    Value result = opaque(type.type, type.lanes);
    if (name == "from" && count == 1) {
      result = convert(arguments[0], Type::boolean());
    } else if (name == "blendv" && count == 3 && arguments[2].type.is_boolean()) {
      result = convert(choose(arguments[2], arguments[1], arguments[0]), type.type);
    } else if (name == "set" && count == 3 && type.type.is_boolean()) {
      Value first = arguments[0];
      Value second = arguments[1];
      const AtomId is_set = terms_.at_least_zero(index_of(arguments[2]) - 1 - Polynomial::of(Terms::lane));
      const AtomId inside = terms_.either(terms_.negated(is_set), condition_of(second));
      result = truth(terms_.both(inside, terms_.either(is_set, condition_of(first))), second);
      rely_on(first);
    } else if (name == "arange" && count == 2) {
      const Value step = binary("*", convert(arguments[1], type.type),
                                convert(integer(Polynomial::of(Terms::lane)), type.type));
      result = convert(binary("+", convert(arguments[0], type.type), step), type.type);
    }
    result.lanes = type.lanes;
    return result;
  }

  Value call_method(const Expression& method, const std::vector<Value>& arguments) {
    Value object = evaluate(method.operands[0]);
    const std::string_view name = method.text;
    const std::vector<Tokens> parts = split_outer(method.templates, ",");
    if (object.buffer && (name == "data" || name == "get")) return object;
    require_number(object, name);
    if (name == "store" && !arguments.empty() && arguments.size() <= 2) {
      store_vector(object, arguments);
      return {};
    }
    const bool is_mask = object.type.is_boolean() && object.lanes > 0;
    if (is_mask && name == "loadu" && parts.size() == 2 && arguments.size() == 1) {
      return load_vector(vector_of(parts[0], parts[1]), arguments, &object);
    }
    for (const Value& argument : arguments) require_number(argument, name);
    if ((name == "cast" || name == "to") && parts.size() == 2) {
      const Value vector = vector_of(parts[0], parts[1]);
      if (name == "cast") return cast_mask(object, vector.lanes);
      return widened(is_mask ? convert(object, vector.type) : opaque(vector.type, vector.lanes),
                     vector.lanes);
    }
    if (name == "all_zero" || name == "all_masked" || name == "is_masked") {
      if (!is_mask) return opaque(Type::boolean());
      const AtomId each = condition_of(object);
      const Value like{.relies_on = object.relies_on};
      if (arguments.empty())
        return truth(terms_.all_lanes(name == "all_zero" ? terms_.negated(each) : each, object.lanes), like);
      return truth(terms_.is_true(at_lane(object.term, index_of(arguments[0]))), like);
    }
    if (!method.templates.empty() || object.lanes == 0) return {};
    if (name == "neg") return unary("-", object);
    if (const auto common = arguments.empty() ? call_common(name, {object}) : std::nullopt) return *common;
    return opaque(object.type, object.lanes);
  }

  Value cast_mask(const Value& mask, int lanes) {
    const bool is_mask = mask.type.is_boolean() && mask.lanes > 0;
    return widened(is_mask ? convert(mask, Type::boolean()) : opaque(Type::boolean(), lanes), lanes);
  }

  /// The lanes that a conversion adds hold anything.
  Value widened(Value value, int lanes) {
    if (value.lanes != 0 && value.lanes < lanes) {
      const Value rest = opaque(value.type, lanes);
      const AtomId is_kept = terms_.at_least_zero(value.lanes - 1 - Polynomial::of(Terms::lane));
      value.term = value.type.is_integral() ? terms_.choice(is_kept, value.term, rest.term) : 0;
      value.real = Value::Real::unknown;
    }
    value.lanes = lanes;
    return value;
  }

  // Functions.

  void require_number(const Value& value, std::string_view user) const {
    if (value.buffer) refuse(fmt::format("a pointer that is given to {}", user));
    if (value.closure >= 0) refuse(fmt::format("a lambda that is given to {}", user));
  }

  Value call_lambda(const Closure& closure) {
    if (++calls_ > 32) refuse("lambdas nested this deep");
    const Block block(*this, closure.names);
    const int line = line_;
    const bool returned_before = std::exchange(early_return_, false);
    const size_t accesses = call_.accesses.size();
    Value value = run(closure.body->body).value_or(Value());
    if (std::exchange(early_return_, returned_before)) {
      if (call_.accesses.size() > accesses) refuse("an access beside an early return");
      require_number(value, "a lambda with several returns");
      value = opaque(value.type, value.lanes);
    }
    line_ = line;
    --calls_;
    return value;
  }

  /// transpose_mxn<T, M, N>(from, from_stride, to, to_stride), or with M and N as arguments.
  void transpose(const std::vector<Tokens>& templates, std::vector<Value> arguments) {
    if (arguments.size() == 4 && templates.size() >= 3) {
      for (const size_t i : {1, 2}) arguments.push_back(evaluate(templates[i], {}));
    }
    if (arguments.size() != 6) refuse("this form of transpose_mxn");
    const bool adds = token_at(templates.empty() ? Tokens() : templates.back(), 0).is("true");
    const Polynomial rows = index_of(arguments[4]);
    const Polynomial columns = index_of(arguments[5]);
    for (const size_t side : {0, 2}) {
      Value pointer = arguments[side];
      const Polynomial stride = index_of(arguments[side + 1]);
      const Scope scope(*this);
      const Polynomial row = enter({.count = side == 0 ? rows : columns, .mode = Iteration::Mode::lanes});
      pointer.term = pointer.term + row * stride +
                     enter({.count = side == 0 ? columns : rows, .mode = Iteration::Mode::lanes});
      record(side == 0 ? Access::Mode::read : adds ? Access::Mode::atomic : Access::Mode::write, pointer);
    }
    remember(arguments[2], {}, nullptr, 0);
  }

  void add_atomically(const std::vector<Value>& arguments) {
    Value pointer = arguments[0];
    const Value& index = arguments[1];
    if (index.type.family != Type::Family::integer || index.type.bits != 64)
      refuse("this form of atomic_add_vec");
    const Scope scope(*this);
    const Polynomial lane =
        enter({.count = count_of(arguments, 3, index.lanes), .mode = Iteration::Mode::lanes});
    if (!is_known(index.lanes - 1 - lane)) refuse("this form of atomic_add_vec");
    apply_checks(lane);
    rely_on(index);
    pointer.term = pointer.term + at_lane(index.term, lane);
    record(Access::Mode::atomic, pointer);
    remember(pointer, {}, nullptr, 0);
  }

  Value call_function(const Expression& callee, const std::vector<Value>& arguments) {
    const std::string_view name = callee.text;
    const std::vector<Tokens> parts = split_outer(callee.templates, ",");
    const size_t count = arguments.size();
    if ((name == "TORCH_CHECK" || name == "AOTI_TORCH_CHECK") && count >= 1) {
      assume(test_of(arguments[0]), Origin::check);
    } else if (name == "transpose_mxn") {
      transpose(parts, arguments);
    } else if (name == "atomic_add_vec" && (count == 3 || count == 4)) {
      add_atomically(arguments);
    } else if ((name == "atomic_add" || name == "frexp") && count == 2) {
      const Value& pointer = arguments[name == "frexp" ? 1 : 0];
      if (!pointer.buffer && name == "frexp") return {};
      record(name == "frexp" ? Access::Mode::write : Access::Mode::atomic, pointer);
      remember(pointer, {}, nullptr, 0);
    } else if (name == "make_unique" && count == 1 && has_outer(callee.templates, {"["})) {
      return allocate("", Type::named(split_type(callee.templates).first), index_of(arguments[0]),
                      Storage::Place::heap);
    } else if (name == "omp_get_max_threads") {
      return integer(most_threads(), 32);
    } else if (name == "omp_get_thread_num") {
      const size_t depth = parallel_depth();
      return depth < loops_.size() ? integer(Polynomial::of(loops_[depth]->variable), 32)
                                   : opaque(Type::integer(32));
    } else {
      return call_pure(name, parts, arguments);
    }
    return {};
  }

  /// A function that is given no pointer touches no buffer.
  Value call_pure(std::string_view name, const std::vector<Tokens>& templates, std::vector<Value> arguments) {
    for (const Value& argument : arguments) require_number(argument, name);
    if (arguments.empty()) return {};
    const Value first = arguments[0];
    if (name == "C10_LIKELY" || name == "C10_UNLIKELY") return convert(first, Type::boolean());
    if (name == "inductor_vec_mask_cast" && templates.size() == 2)
      return cast_mask(first, vector_of(templates[0], templates[1]).lanes);
    const Value named = templates.empty() ? Value() : value_of_type(templates[0], {});
    if (first.lanes != 0 && name == "convert" && !templates.empty()) {
      const Value vector = vector_of(templates[0], templates.size() > 1 ? templates[1] : Tokens());
      return widened(
          first.type.is_boolean() ? opaque(vector.type, vector.lanes) : convert(first, vector.type),
          vector.lanes);
    }
    if (first.lanes == 0 && (name == "static_cast" || name == "convert")) return construct(named, first);
    if (templates.size() == 1 && (name == "min" || name == "max")) {
      for (Value& argument : arguments) argument = convert(argument, named.type);
    } else if (!templates.empty()) {
      return {};
    }
    if (const auto common = call_common(name, arguments)) return *common;
    // The other functions of vectors work lane by lane.
    const auto vector = std::ranges::find_if(arguments, [](const Value& each) { return each.lanes != 0; });
    return vector == arguments.end() ? Value() : opaque(vector->type, vector->lanes);
  }

  Value construct(const Value& type, const Value& argument) {
    require_number(argument, "a constructor");
    // Only a comparison's result is a mask as it is.
    if (argument.lanes != 0 && (type.lanes != argument.lanes || type.type.family != argument.type.family)) {
      return opaque(type.type, type.lanes);
    }
    Value value = convert(argument, type.type);
    value.lanes = type.lanes;
    return value;
  }

  /// The type that an expression names, if it names one.
  std::optional<Value> as_type(const Expression& expression) {
    if (expression.form == Form::call && expression.operands.size() == 2 &&
        expression.operands[0].is(Form::name, "decltype")) {
      return type_of(expression.operands[1]);
    }
    if (expression.form != Form::name) return {};
    const Value type = value_of_type(expression.text, expression.templates, {});
    return type.type.family == Type::Family::unknown ? std::nullopt : std::optional(type);
  }

  Value evaluate_call(const Expression& call) {
    const Expression& callee = call.operands[0];
    if (callee.is(Form::name, "sizeof") || callee.is(Form::name, "alignof"))
      return opaque(Type::integer(64, true));
    std::vector<Value> arguments;
    for (size_t i = 1; i < call.operands.size(); ++i) {
      const Expression& argument = call.operands[i];
      if (argument.form != Form::list) arguments.push_back(evaluate(argument));
      for (size_t j = 0; argument.form == Form::list && j < argument.operands.size(); ++j) {
        arguments.push_back(evaluate(argument.operands[j]));
      }
    }
    if (callee.form == Form::member) return call_method(callee, arguments);
    if (callee.form == Form::lambda || find(callee) != nullptr) {
      const Value lambda = evaluate(callee);
      if (lambda.closure < 0 || !arguments.empty()) refuse("a call of a lambda with parameters");
      return call_lambda(Closure(closures_[lambda.closure]));
    }
    if (const auto type = as_type(callee)) {
      if (arguments.size() == 1) return construct(*type, arguments[0]);
      for (const Value& argument : arguments) require_number(argument, "a constructor");
      return opaque(type->type, type->lanes);
    }
    if (callee.form != Form::name) refuse("this call");
    const auto scope = callee.operands.empty() ? std::nullopt : as_type(callee.operands[0]);
    return scope && scope->lanes != 0 ? call_static(*scope, callee.text, arguments)
                                      : call_function(callee, arguments);
  }

  /// Welford<Vector> has vectors of that type, and IndexValueVec<T, N, M> has N of T and M of int64_t.
  Value evaluate_member(const Expression& member) {
    require_number(evaluate(member.operands[0]), "a member");
    const Variable* variable = find(member.operands[0]);
    const auto [name, templates] = split_type(variable == nullptr ? Tokens() : variable->type);
    const std::vector<Tokens> parts = split_outer(templates, ",");
    Value type;
    if (name == "Welford" && member.text != "index") type = value_of_type(templates, {});
    if (name == "IndexValueVec" && parts.size() == 3) {
      static const Token index_type{"int64_t"};
      type = member.text == "index" ? vector_of({&index_type, 1}, parts[2]) : vector_of(parts[0], parts[1]);
    }
    return opaque(type.type, type.lanes);
  }

  Value evaluate_special(const Expression& expression) override {
    switch (expression.form) {
      case Form::call:
        return evaluate_call(expression);
      case Form::member:
        return evaluate_member(expression);
      case Form::subscript:
        return load(element_of(expression));
      case Form::lambda:
        // One that captures nothing reaches no buffer.
        if (expression.templates.empty()) return {};
        if (expression.text != "[" || expression.templates.size() != 1) refuse("this form of lambda");
        closures_.push_back({expression.body, names_});
        return {.closure = static_cast<int>(closures_.size()) - 1};
      case Form::name:
        if (const Variable* variable = find(expression)) {
          return variable->is_mutable ? opaque(variable->value.type, variable->value.lanes) : variable->value;
        }
        if (expression.text == "true" || expression.text == "false") {
          return truth(expression.text == "true" ? Terms::yes : Terms::no, {});
        }
        return {};
      case Form::unary:
        if (expression.text == "*") return load(evaluate(expression.operands[0]));
        if (expression.operands[0].form == Form::subscript) return element_of(expression.operands[0]);
        if (const Variable* variable = find(expression.operands[0]);
            variable != nullptr && variable->is_mutable) {
          note_change(expression.operands[0].text, *variable);
          return {};
        }
        refuse("the address of a variable");
      default:
        refuse("a list");
    }
  }

  std::deque<Names> scopes_;  ///< all that there were, since a lambda keeps its own
  Names* names_ = nullptr;
  std::vector<Closure> closures_;
  std::map<int, Lanes> arrays_;  ///< by storage
  AtomId most_threads_ = 0;
  bool early_return_ = false;
  int calls_ = 0;
};

}  // namespace

void read_cpp_kernel(const Function& kernel, GraphModel& model, Call& call) {
  CppReader(model, call).read(kernel);
}

}  // namespace assay::prove
