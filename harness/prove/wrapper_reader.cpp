#include <fmt/format.h>

#include <set>

#include "harness/prove/evaluator.hpp"
#include "harness/prove/readers.hpp"

namespace assay::prove {
namespace {

/// No buffer has more elements, and so no size of one is larger.
constexpr Integer largest_size = Integer{1} << 48;

/// Follows a Python wrapper: what it allocates, views and reuses, and what it passes to whom.
class GraphReader : Evaluator {
  using Form = Expression::Form;

 public:
  /// `guards` holds the facts of the graph, where the Evaluator looks for them.
  GraphReader(GraphModel& model, Call& guards) : Evaluator(model, Dialect::python, guards) {}

  void read(const std::vector<Unit>& units, std::string_view facts) {
    for (const Unit& unit : units) {
      for (const Function& function : unit.functions) {
        if (!function.is_kernel) continue;
        const std::string_view name = unit.name_of(function);
        if (!kernels_.try_emplace(name, Source{&unit, &function, {}}).second) continue;
        model_.kernels.push_back(
            {std::string(name), function.line + 1, unit.section.language == Language::python});
      }
    }
    const std::vector<Token> tokens = tokenise({.text = facts});
    const Statements statements = parse_statements(tokens, Language::python);
    for (const Statement& statement : statements)
      read_fact(parse_expression(statement.tokens, Language::python, statement));
    for (size_t i = 0; i < units.size(); ++i) {
      const Unit& unit = units[i];
      if (const auto kernel = kernels_.find(unit.section.name); kernel != kernels_.end() && i > 0) {
        kernel->second.types = types_before(units[i - 1].section.text, unit.section.text);
      }
      if (unit.section.name.empty() && unit.section.language == Language::python) {
        section_ = unit.section.text;
        read_functions(parse_statements(unit.tokens, Language::python));
      }
    }
  }

 private:
  struct Source {
    const Unit* unit;
    const Function* function;
    std::vector<std::string> types;
  };
  struct Captured {
    Layout layout;
    int element_bytes = 0;
  };

  /// The list of types in the line that opens a C++ kernel, which lies between two sections.
  static std::vector<std::string> types_before(std::string_view previous, std::string_view kernel) {
    std::vector<std::string> types;
    const std::vector<Token> tokens = tokenise({.text = {previous.end(), kernel.begin()}});
    const auto open = std::ranges::find(tokens, "[", &Token::text);
    for (const Token& token : inside(tokens, open - tokens.begin())) {
      if (token.text.size() > 2) types.emplace_back(token.text.substr(1, token.text.size() - 2));
    }
    return types;
  }

  void read_fact(const Expression& fact) {
    if (fact.form != Form::call) refuse("a fact that the parser does not know");
    const std::string_view kind = fact.operands[0].text;
    const std::span<const Expression> parts = std::span(fact.operands).subspan(1);
    const auto number = [&](size_t index) {
      const Value value = evaluate(parts[index]);
      return value.type.is_integral() ? value.term.constant() : std::nullopt;
    };
    if (kind == "symbol" && parts.size() == 4) {
      const AtomId atom =
          terms_.fresh(Op::size, {number(1).value_or(INT64_MIN), number(2).value_or(INT64_MAX)});
      model_.symbols.push_back({std::string(parts[0].text), atom, number(3)});
      symbols_[parts[0].text] = integer(Polynomial::of(atom), 0);
    } else if (kind == "define" && parts.size() == 2) {
      symbols_[parts[0].text] = evaluate(parts[1]);
    } else if (kind == "assume" && parts.size() == 1) {
      assume_in_graph(test_of(evaluate(parts[0])));
    } else if (kind == "buffer" && parts.size() == 4) {
      if (const auto layout = layout_of(parts[1], parts[2]))
        captured_[parts[0].text] = {*layout, static_cast<int>(number(3).value_or(0))};
    } else if (kind == "empty" && parts.size() == 1) {
      empty_.insert(parts[0].text);
    } else if (kind == "view" && parts.size() == 1) {
      views_.insert(parts[0].text);
    } else if (kind == "alias" && parts.size() == 2) {
      aliases_.emplace(parts[0].text, parts[1].text);
    } else if (kind == "missing" && parts.size() == 1) {
      refuse(fmt::format("its guards, which were not captured: {}", parts[0].text));
    } else if (kind == "trusts_indices") {
      model_.trusts_indices = true;
    } else if (kind == "promises_indices") {
      model_.promises_indices = true;
    } else if (kind == "vector_bytes" && parts.size() == 1) {
      model_.vector_bytes = static_cast<int>(std::clamp<Integer>(number(0).value_or(0), 0, 64));
    } else if (kind == "block" && parts.size() == 2 && number(1) > 0) {
      model_.largest_blocks[std::string(parts[0].text)] = *number(1);
    } else {
      refuse(fmt::format("the fact `{}`", kind));
    }
  }

  void assume_in_graph(AtomId condition) {
    const size_t before = facts_.size();
    assume(condition, Fact::Origin::graph);
    for (size_t i = before; i < facts_.size(); ++i) call_.facts.push_back(facts_[i]);
  }

  /// Only the functions that take `args` are graphs: `call`, its partitions and its subgraphs.
  void read_functions(const Statements& statements) {
    for (const Statement& statement : statements) {
      if (statement.keyword.is("class")) read_functions(statement.body);
      const Tokens parameters = inside(statement.tokens, 1);
      if (!statement.keyword.is("def") || parameters.empty() || !parameters.back().is("args")) continue;
      const Scope scope(*this);
      const size_t guards = call_.facts.size();
      is_whole_graph_ = statement.tokens[0].is("call");
      tensors_.clear();
      numbers_.clear();
      run(statement.body);
      call_.facts.resize(guards);
    }
  }

  void run(const Statements& statements) {
    for (const Statement& statement : statements) {
      line_ = statement.keyword.line + 1;
      if (statement.form == Statement::Form::simple) {
        run_simple(statement);
      } else if (statement.keyword.is("with")) {
        run(statement.body);
      } else if (statement.form == Statement::Form::branch && statement.otherwise.empty() &&
                 statement.body.size() == 1 && statement.body[0].keyword.is("raise")) {
        assume_in_graph(terms_.negated(test_of(evaluate(statement.tokens, statement))));
      } else {
        skip(statement);
      }
    }
  }

  /// For control flow, and whatever else is not followed: nothing is known of the names in it afterwards.
  void skip(const Statement& statement) {
    for (const Token& token : statement.tokens) {
      if (kernels_.contains(token.text)) {
        model_.calls.push_back(
            {.kernel = std::string(token.text),
             .unmodelled = Unmodelled("a call that the wrapper is not followed to", line_)});
      }
      if (const auto tensor = tensors_.find(token.text); tensor != tensors_.end()) {
        hand_over(tensor->second, Access::Mode::read, false);
        tensors_.erase(tensor);
      }
    }
    const size_t sign = statement.form == Statement::Form::simple ? find_assignment(statement.tokens)
                                                                  : statement.tokens.size();
    for (const Token& target : statement.tokens.first(sign)) numbers_.erase(target.text);
    for (const Statements* body : {&statement.body, &statement.otherwise}) {
      for (const Statement& inner : *body) skip(inner);
    }
  }

  void run_simple(const Statement& statement) {
    const Tokens tokens = statement.tokens;
    if (tokens[0].is_any({"del", "pass", "assert"})) return;
    const size_t sign = find_assignment(tokens);
    const bool assigns = sign < tokens.size();
    const Expression value = parse_expression(tokens.subspan(assigns                  ? sign + 1
                                                             : tokens[0].is("return") ? 1
                                                                                      : 0),
                                              Language::python, statement);
    if (value.form == Form::other || (assigns && !tokens[sign].is("="))) return skip(statement);
    if (!assigns) return run_effect(value);
    const std::string_view name = tokens[0].text;
    if (value.is(Form::name, "args")) {
      for (const Token& input : tokens.first(sign)) {
        if (input.is_name())
          tensors_[input.text] =
              produce(input.text, is_whole_graph_ ? Storage::Place::input : Storage::Place::wrapper);
      }
    } else if (sign > 1) {
      skip(statement);
    } else if (!symbols_.contains(name)) {
      assign(name, value, is_reuse(tokens.back()));
    }
  }

  /// Inductor marks the line in which a buffer begins another life.
  bool is_reuse(const Token& last) const {
    const std::string_view rest(last.text.begin(), section_.end());
    return rest.substr(0, rest.find('\n')).ends_with("# reuse");
  }

  void assign(std::string_view name, const Expression& value, bool reuses) {
    std::optional<View> view = view_of(value);
    const std::string_view callee = value.form == Form::call ? value.operands[0].text : "";
    numbers_.erase(name);
    if (view && reuses) {
      model_.contents.push_back({.is_fresh = !empty_.contains(name), .previous = view->contents});
      view->contents = static_cast<int>(model_.contents.size()) - 1;
    } else if (view && empty_.contains(name)) {
      hand_over(*view, Access::Mode::write, true);
    } else if (callee.starts_with("empty_strided") && value.operands.size() >= 4) {
      const auto type = std::ranges::find(value.operands, Form::member, &Expression::form);
      view = model_.allocate(
          {.name = std::string(name),
           .layout = note_sizes(layout_of(value.operands[1], value.operands[2])),
           .element_bytes = type == value.operands.end() ? 0 : Type::named(type->text).bits / 8},
          !empty_.contains(name));
    } else if (!view) {
      run_effect(value);
      const Value number = evaluate(value);
      if (number.type.family != Type::Family::unknown) {
        numbers_[name] = number;
        tensors_.erase(name);
        return;
      }
      view = produce(name, Storage::Place::wrapper);
    } else if (value.form == Form::name && !view->layout && captured_.contains(name)) {
      // An operator's result has no layout until it gets its second name.
      const Captured& captured = captured_.at(name);
      learn_layout(*view, captured.layout);
      model_.storages[view->storage].element_bytes = captured.element_bytes;
    }
    tensors_[name] = *view;
  }

  /// A tensor that others have made and filled.
  View produce(std::string_view name, Storage::Place place) {
    Storage storage{.name = std::string(name), .place = place, .is_view = views_.contains(name)};
    if (const auto captured = captured_.find(name); captured != captured_.end()) {
      storage.layout = note_sizes(captured->second.layout);
      storage.element_bytes = captured->second.element_bytes;
    }
    for (auto [alias, end] = aliases_.equal_range(name); alias != end; ++alias) {
      const auto other = tensors_.find(alias->second);
      if (other == tensors_.end()) continue;
      int& group = model_.storages[other->second.storage].overlaps;
      group = group < 0 ? other->second.storage : group;
      for (Storage& each : model_.storages)
        each.overlaps = each.overlaps >= 0 && each.overlaps == storage.overlaps ? group : each.overlaps;
      storage.overlaps = group;
    }
    return model_.allocate(std::move(storage), false);
  }

  std::optional<View> view_of(const Expression& expression) {
    if (expression.form == Form::name) {
      if (!tensors_.contains(expression.text) && captured_.contains(expression.text)) {
        tensors_[expression.text] = produce(expression.text, Storage::Place::wrapper);
      }
      const auto found = tensors_.find(expression.text);
      return found == tensors_.end() ? std::nullopt : std::optional(found->second);
    }
    if (expression.form != Form::call) return {};
    const std::vector<Expression>& parts = expression.operands;
    // The kernel's parameter shows whether the elements keep their size.
    if (parts[0].is(Form::member, "dtype") && parts.size() == 3 && parts[0].operands[0].text == "view" &&
        parts[0].operands[0].operands.size() == 1 &&
        parts[0].operands[0].operands[0].is(Form::name, "aten")) {
      auto view = view_of(parts[1]);
      const bool is_same =
          view && model_.storages[view->storage].element_bytes * 8 == Type::named(parts[2].text).bits;
      return is_same ? view : std::nullopt;
    }
    if (!parts[0].is(Form::name, "reinterpret_tensor") || parts.size() != 5) return {};
    auto view = view_of(parts[1]);
    const Value offset = evaluate(parts[4]);
    if (!view || !offset.type.is_integral()) return {};
    view->offset = view->offset + offset.term;
    view->layout = layout_of(parts[2], parts[3]);
    return view;
  }

  std::optional<Layout> layout_of(const Expression& sizes, const Expression& strides) {
    if (sizes.form != Form::list || strides.form != Form::list ||
        sizes.operands.size() != strides.operands.size())
      return {};
    Layout layout;
    for (size_t i = 0; i < sizes.operands.size(); ++i) {
      const Value size = evaluate(sizes.operands[i]);
      const Value stride = evaluate(strides.operands[i]);
      if (!size.type.is_integral() || !stride.type.is_integral()) return {};
      layout.sizes.push_back(size.term);
      layout.strides.push_back(stride.term);
    }
    return layout;
  }

  /// A tensor that exists has no negative size.
  std::optional<Layout> note_sizes(std::optional<Layout> layout) {
    for (size_t i = 0; layout && i < layout->sizes.size(); ++i) {
      const Polynomial& size = layout->sizes[i];
      if (terms_[size.atom()].op == Op::size) terms_.limit(size.atom(), largest_size);
      if (!is_known(size)) assume_in_graph(terms_.at_least_zero(size));
    }
    return layout;
  }

  void note_assertion(const Expression& tensor, const Expression& sizes, const Expression& strides) {
    const auto found = tensors_.find(tensor.text);
    if (tensor.form != Form::name || found == tensors_.end() || found->second.layout) return;
    learn_layout(found->second, layout_of(sizes, strides));
  }

  void learn_layout(View& view, std::optional<Layout> layout) {
    view.layout = note_sizes(std::move(layout));
    Storage& storage = model_.storages[view.storage];
    if (!storage.layout && view.offset == 0) storage.layout = view.layout;
  }

  void run_effect(const Expression& expression) {
    const std::vector<Expression>& parts = expression.operands;
    if (const auto view = view_of(expression)) return hand_over(*view, Access::Mode::read, true);
    if (expression.is(Form::binary, "=") && parts[0].text == "out") {
      if (const auto view = view_of(parts[1])) return hand_over(*view, Access::Mode::write, true);
    }
    if (expression.form == Form::call) {
      const Expression& callee = parts[0];
      const Expression& owner = callee.is(Form::member, "run") ? callee.operands[0] : callee;
      if (owner.form == Form::name && kernels_.contains(owner.text))
        return call_kernel(owner.text, expression);
      if (callee.form == Form::name && callee.text.starts_with("assert_")) return run_assertion(expression);
      if (callee.is(Form::member, "copy_")) {
        if (const auto view = view_of(callee.operands[0])) hand_over(*view, Access::Mode::write, true);
      }
      if (changes_storage(callee)) {
        for (const Expression& part : parts) forget_storage(part);
      }
    }
    for (const Expression& part : parts) run_effect(part);
  }

  static bool changes_storage(const Expression& callee) {
    return callee.text == "set_" || callee.text.starts_with("resize_") ||
           (callee.form == Form::member && changes_storage(callee.operands[0]));
  }

  /// What has been read of its extent so far stays as it was.
  void forget_storage(const Expression& part) {
    if (const auto view = view_of(part)) {
      hand_over(*view, Access::Mode::read, false);
      const View unknown = model_.allocate({.name = model_.storages[view->storage].name}, false);
      for (auto& [name, tensor] : tensors_) tensor = tensor.storage == view->storage ? unknown : tensor;
    } else if (part.form == Form::member) {
      forget_storage(part.operands[0]);
    }
  }

  void run_assertion(const Expression& call) {
    const std::vector<Expression>& parts = call.operands;
    if (parts.size() < 4) return;
    if (parts[0].text != "assert_size_stride_grouped") return note_assertion(parts[1], parts[2], parts[3]);
    const size_t count =
        std::min({parts[1].operands.size(), parts[2].operands.size(), parts[3].operands.size()});
    for (size_t i = 0; i < count; ++i)
      note_assertion(parts[1].operands[i], parts[2].operands[i], parts[3].operands[i]);
  }

  /// Records that something else reads or writes all of a view of a fresh buffer.
  void hand_over(const View& view, Access::Mode mode, bool is_certain) {
    if (!model_.contents[view.contents].is_fresh) return;
    Call call{.facts = call_.facts};
    call.accesses.push_back(whole(view, mode, is_certain));
    model_.calls.push_back(std::move(call));
  }

  Access whole(const View& view, Access::Mode mode, bool is_certain) {
    const Scope scope(*this);
    Polynomial address = view.layout ? view.offset : opaque(Type::integer(64)).term;
    for (size_t i = 0; view.layout && i < view.layout->sizes.size(); ++i) {
      address = address + enter({.count = view.layout->sizes[i]}) * view.layout->strides[i];
    }
    return {mode, view.storage, view.contents, address, loops_, facts_, line_, "", is_certain && view.layout};
  }

  void call_kernel(std::string_view name, const Expression& expression) {
    const Source& source = kernels_.at(name);
    const Section& section = source.unit->section;
    Call call{.kernel = std::string(name),
              .is_triton = section.language == Language::python,
              .is_conditional = !is_whole_graph_,
              .source = section.text,
              .argument_types = source.types,
              .facts = call_.facts};
    for (const Expression& argument : std::span(expression.operands).subspan(1)) {
      if (argument.is(Form::binary, "=")) continue;
      const auto view = view_of(argument);
      const Value value = view ? Value() : evaluate(argument);
      if (!view) run_effect(argument);
      call.arguments.push_back(
          {view, value.type.is_integral() ? value.term : opaque(Type::integer(64)).term});
    }
    try {
      call.is_triton ? read_triton_kernel(*source.unit, *source.function, model_, call)
                     : read_cpp_kernel(*source.function, model_, call);
    } catch (const Unmodelled& unmodelled) {
      call.unmodelled = unmodelled;
      call.accesses.clear();
      for (const Call::Argument& argument : call.arguments) {
        if (!argument.view) continue;
        for (const auto mode : {Access::Mode::read, Access::Mode::write})
          call.accesses.push_back(whole(*argument.view, mode, false));
      }
    }
    model_.calls.push_back(std::move(call));
  }

  Value evaluate_special(const Expression& expression) override {
    if (expression.form == Form::name) {
      for (const auto* names : {&symbols_, &numbers_}) {
        if (const auto found = names->find(expression.text); found != names->end()) return found->second;
      }
      if (expression.text == "True" || expression.text == "False")
        return truth(expression.text == "True" ? Terms::yes : Terms::no, {});
    }
    if (expression.form != Form::call) return {};
    const Expression& callee = expression.operands[0];
    if (callee.form != Form::name && (callee.form != Form::member || (callee.operands[0].text != "math" &&
                                                                      !callee.text.starts_with("sym_"))))
      return {};
    const std::string_view name = callee.text.starts_with("sym_") ? callee.text.substr(4) : callee.text;
    std::vector<Value> arguments;
    for (const Expression& argument : std::span(expression.operands).subspan(1))
      arguments.push_back(evaluate(argument));
    if (arguments.size() == 1 && (name == "float" || name == "int") &&
        arguments[0].type.family != Type::Family::unknown) {
      return convert(arguments[0], name == "float" ? Type::real(64) : Type::integer(0));
    }
    return call_common(name, arguments).value_or(Value());
  }

  std::map<std::string_view, Source> kernels_;
  std::map<std::string_view, Value> symbols_;
  std::map<std::string_view, Captured> captured_;
  std::set<std::string_view> empty_;
  std::set<std::string_view> views_;
  std::multimap<std::string_view, std::string_view> aliases_;

  std::string_view section_;
  bool is_whole_graph_ = false;
  std::map<std::string_view, View> tensors_;
  std::map<std::string_view, Value> numbers_;
};

}  // namespace

void read_graph(const std::vector<Unit>& units, std::string_view facts, GraphModel& model) {
  Call guards;
  GraphReader(model, guards).read(units, facts);
}

}  // namespace assay::prove
