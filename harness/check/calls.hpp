#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "harness/check/tokens.hpp"
#include "harness/model/result.hpp"

namespace assay {

/// What a function is given, joined over all its calls.
struct Arguments {
  bool called = false;
  std::vector<Bound> positional;
  std::optional<Bound> grid;  ///< the `grid=` of a Triton launch

  void add(size_t position, Bound value);

  /// A size that no call is seen to give is symbolic: the kernel works for any.
  Bound at(size_t position) const;
};

/// By the function's name. Only calls of names that are already in it are recorded.
using Calls = std::unordered_map<std::string_view, Arguments>;

/// Reads a wrapper, in Python or C++, for what it passes to kernels.
class WrapperReader {
 public:
  explicit WrapperReader(Calls& calls) : calls_(calls) {}

  /// Takes the wrapper's parts in order.
  void read(Tokens tokens);

 private:
  size_t read_call(Tokens tokens, size_t index);
  Bound evaluate(Tokens expression) const;
  Bound evaluate_name(Tokens expression, size_t index) const;

  Calls& calls_;
  std::unordered_map<std::string_view, Bound> variables_;
};

}  // namespace assay
