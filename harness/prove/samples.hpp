#pragma once

#include <unordered_map>

#include "harness/prove/graph_model.hpp"

// Evaluates a model at given sizes. That can refute a property, and never proves one.
namespace assay::prove {

/// A value for each of the model's symbols, in their order.
using Sizes = std::vector<Integer>;

class Sample {
 public:
  /// Every integer that a kernel loads from an input is `fill`. All samples of one search share `budget`.
  Sample(const GraphModel& model, Sizes sizes, Integer fill, int64_t& budget);

  const Sizes& sizes() const { return sizes_; }
  Integer fill() const { return fill_; }

  void set(AtomId variable, std::optional<Integer> value);

  /// Empty if it depends on what has no value here.
  std::optional<Integer> value(const Polynomial& polynomial);
  std::optional<bool> holds(AtomId condition);

  /// Whether the guards and the path's conditions are true. A check that cannot be evaluated passes.
  std::optional<bool> reaches(std::span<const Fact> facts);

  /// Calls `visit` in each iteration that reaches the access, the last first, until it returns true.
  /// Returns whether it saw them all.
  bool enumerate(const Access& access, const std::function<bool()>& visit);

 private:
  struct Slot {
    uint64_t stamp = 0;
    std::optional<Integer> value;  ///< for a real, its bits
  };

  std::optional<Integer> value_of(AtomId id);
  std::optional<Integer> compute(const Atom& atom);
  std::optional<Integer> compute_real(const Atom& atom);

  const Terms& terms_;
  Sizes sizes_;
  Integer fill_;
  int64_t& budget_;
  std::unordered_map<AtomId, Slot> slots_;
  uint64_t clock_ = 1;
};

/// Tries small sizes that `guards` admit, and then those near the graph's examples, until `refutes` holds.
/// It then makes them smaller while that stays so, and calls `refutes` last with the smallest.
/// Returns whether it found any.
bool search_sizes(const GraphModel& model, const Facts& guards, bool varies_fill,
                  const std::function<bool(Sample&)>& refutes);

}  // namespace assay::prove
