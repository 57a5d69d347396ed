#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "harness/check/tokens.hpp"
#include "harness/model/result.hpp"

namespace assay {

/// The class of a value made from two others: data-dependent beats symbolic, which beats static.
Bound join(Bound left, Bound right);

/// The class of each variable at one point of a function, as the function is read from the top.
class Variables {
 public:
  /// `control` is the class of the condition of a branch or loop, and absent for a plain block.
  void open_scope(std::optional<Bound> control = std::nullopt);

  /// Its declarations end. What it assigned lives on, joined with what held before if it may not have run.
  void close_scope();

  /// Without a value, the variable waits for `fill`.
  void declare(std::string_view name, std::optional<Bound> value);
  void assign(std::string_view name, Bound value);

  /// For `+=` and for one element of an array: the old value still counts.
  void update(std::string_view name, Bound value);

  /// Takes the variables in a call that have no value yet for its results.
  void fill(Tokens call);

  /// A name that was never declared is a constant or a function. A `load` reads data.
  Bound evaluate(Tokens expression) const;

 private:
  struct Binding {
    std::optional<Bound> value;
    size_t depth = 0;
    bool declared = false;
  };
  struct Scope {
    std::optional<Bound> control;
    std::vector<std::string_view> names;
  };

  const Binding* find(std::string_view name) const;
  Bound value_of(std::string_view name) const;
  Binding& bind(std::string_view name);

  std::unordered_map<std::string_view, std::vector<Binding>> bindings_;
  std::vector<Scope> scopes_{1};
  size_t merged_scopes_ = 0;
};

/// Whether the token at `index` names a member, as `size` does in `x.size`.
bool is_member(Tokens tokens, size_t index);

}  // namespace assay
