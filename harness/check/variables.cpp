#include "harness/check/variables.hpp"

namespace assay {
namespace {

/// Closing a scope hands its assignments outwards. Deeper scopes count as one, so that stays linear.
constexpr size_t depth_limit = 128;

}  // namespace

Bound join(Bound left, Bound right) {
  return left == Bound::fixed || right == Bound::data_dependent ? right : left;
}

bool is_member(Tokens tokens, size_t index) { return token_at(tokens, index - 1).is_any({".", "::", "->"}); }

void Variables::open_scope(std::optional<Bound> control) {
  if (scopes_.size() < depth_limit) {
    scopes_.push_back({control, {}});
  } else {
    ++merged_scopes_;
  }
}

void Variables::close_scope() {
  if (merged_scopes_ > 0) {
    --merged_scopes_;
    return;
  }
  if (scopes_.size() == 1) return;
  const Scope scope = std::move(scopes_.back());
  scopes_.pop_back();
  for (const std::string_view name : scope.names) {
    std::vector<Binding>& stack = bindings_[name];
    const Binding inner = stack.back();
    stack.pop_back();
    if (inner.declared) continue;
    const Bound value = inner.value.value_or(Bound::fixed);
    assign(name, scope.control ? join(join(value, *scope.control), value_of(name)) : value);
  }
}

void Variables::declare(std::string_view name, std::optional<Bound> value) {
  Binding& binding = bind(name);
  binding.value = value;
  binding.declared = true;
}

void Variables::assign(std::string_view name, Bound value) { bind(name).value = value; }

void Variables::update(std::string_view name, Bound value) { assign(name, join(value, value_of(name))); }

void Variables::fill(Tokens call) {
  const Bound value = evaluate(call);
  for (const Token& token : call) {
    const Binding* binding = token.is_name() ? find(token.text) : nullptr;
    if (binding != nullptr && !binding->value) assign(token.text, value);
  }
}

Bound Variables::evaluate(Tokens expression) const {
  Bound bound = Bound::fixed;
  for (size_t i = 0; i < expression.size(); ++i) {
    const Token& token = expression[i];
    if (!token.is_name()) continue;
    if (!is_member(expression, i)) {
      bound = join(bound, value_of(token.text));
    } else if (token.is("load") || token.text.starts_with("atomic_")) {
      return Bound::data_dependent;
    }
  }
  return bound;
}

const Variables::Binding* Variables::find(std::string_view name) const {
  const auto found = bindings_.find(name);
  return found == bindings_.end() || found->second.empty() ? nullptr : &found->second.back();
}

Bound Variables::value_of(std::string_view name) const {
  const Binding* binding = find(name);
  return binding == nullptr ? Bound::fixed : binding->value.value_or(Bound::fixed);
}

Variables::Binding& Variables::bind(std::string_view name) {
  std::vector<Binding>& stack = bindings_[name];
  if (stack.empty() || stack.back().depth != scopes_.size()) {
    stack.push_back({.depth = scopes_.size()});
    scopes_.back().names.push_back(name);
  }
  return stack.back();
}

}  // namespace assay
