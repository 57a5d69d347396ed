#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <tuple>

#include "harness/prove/polynomial.hpp"

namespace assay::prove {

struct Range {
  /// A limit of this size is none.
  static constexpr Integer endless = Integer{1} << 100;

  Integer low = -endless;
  Integer high = endless;

  static Range of_type(int bits, bool is_unsigned);
  bool holds(const Range& other) const { return low <= other.low && other.high <= high; }
};

enum class Op {
  size,      ///< a symbol of the graph
  variable,  ///< counts the iterations of a loop, or lanes, from 0
  opaque,    ///< any value in its range, which may change with its arguments
  input,     ///< as opaque, but loaded from an input, so that an experiment can choose it
  quotient,  ///< rounded down, and 0 for a divisor of 0
  remainder,
  minimum,
  maximum,
  choice,   ///< a condition and two values
  wrapped,  ///< its argument, wrapped around into its range
  real,     ///< a floating-point operation, which can be evaluated but not reasoned about
  rounded,  ///< a real, rounded towards 0
  // Conditions, which are 0 or 1:
  at_least_zero,
  both,
  either,
  all_lanes,  ///< a condition on `Terms::lane`, and how many lanes there are
  negation,   ///< of all_lanes
};

enum class RealOp {
  constant,
  of_integer,
  add,
  subtract,
  multiply,
  divide,
  minimum,
  maximum,
  floor,
  ceil,
  narrow,
  less,
  equal
};

struct Atom {
  Op op = Op::opaque;
  std::vector<Polynomial> arguments;
  int64_t tag = 0;  ///< tells opaque values apart, or is the bits of a real constant
  Range range;
  RealOp real_op = RealOp::constant;
  bool single = false;  ///< a real that is rounded to float32

  AtomId level = 0;  ///< the newest variable that it depends on
  bool has_data = false;
  bool has_real = false;
  bool has_lane = false;
  int depth = 0;
  AtomId top = 0;  ///< of at_least_zero: the atom that it is a bound for
};

/// Owns the atoms of one graph's polynomials. Equal atoms have one id, and an atom is newer than its parts.
class Terms {
 public:
  static constexpr AtomId yes = 1;
  static constexpr AtomId no = 2;
  static constexpr AtomId lane = 3;  ///< stands for the lane in the value of a vector

  Terms();

  const Atom& operator[](AtomId id) const { return atoms_[id]; }
  size_t count() const { return atoms_.size(); }

  AtomId fresh(Op op, Range range, std::vector<Polynomial> arguments = {});
  void limit(AtomId size, Integer high);

  Polynomial quotient(const Polynomial& dividend, const Polynomial& divisor);
  Polynomial remainder(const Polynomial& dividend, const Polynomial& divisor);
  Polynomial extreme(Op op, const Polynomial& left, const Polynomial& right);
  Polynomial choice(AtomId condition, const Polynomial& first, const Polynomial& second);
  Polynomial wrapped(const Polynomial& value, Range range);
  Polynomial real(RealOp op, bool single, std::vector<Polynomial> arguments, double constant = 0);
  Polynomial rounded(const Polynomial& real, Range range);

  AtomId at_least_zero(const Polynomial& value);
  AtomId is_zero(const Polynomial& value) { return both(at_least_zero(value), at_least_zero(-value)); }
  AtomId both(AtomId left, AtomId right);
  AtomId either(AtomId left, AtomId right);
  AtomId all_lanes(AtomId condition, int lanes);
  AtomId negated(AtomId condition);
  static Polynomial value_of(AtomId condition);
  AtomId is_true(const Polynomial& value) { return negated(is_zero(value)); }

  Range range_of(const Polynomial& value) const;

  /// What `value` depends on: the `level` and the `has_` flags of an atom that had it as its argument.
  Atom summary(const Polynomial& value) const;

  /// The atom that reasoning removes first: the newest of those that depend on the newest variable.
  AtomId top(const Polynomial& value) const;

  /// `settle` may replace a condition that has changed by `yes` or `no`.
  using Replacements = std::map<AtomId, Polynomial>;
  using Settle = std::function<AtomId(AtomId)>;
  Polynomial substitute(const Polynomial& value, Replacements& replacements, const Settle& settle = {});

 private:
  AtomId intern(Atom atom);
  Polynomial rebuild(Atom atom, const Settle& settle);

  std::deque<Atom> atoms_;
  std::map<AtomId, AtomId> negations_;
  std::map<std::tuple<Op, int64_t, RealOp, bool, Integer, Integer, std::vector<Polynomial>>, AtomId> ids_;
};

}  // namespace assay::prove
