#pragma once

#include "harness/check/syntax.hpp"
#include "harness/prove/graph_model.hpp"

namespace assay::prove {

struct Type {
  enum class Family { unknown, boolean, integer, real };

  Family family = Family::unknown;
  int bits = 0;  ///< 0 for Python's integers, which never overflow
  bool is_unsigned = false;

  static constexpr Type boolean() { return {Family::boolean, 8, true}; }
  static constexpr Type integer(int bits, bool is_unsigned = false) {
    return {Family::integer, bits, is_unsigned};
  }
  static constexpr Type real(int bits) { return {Family::real, bits}; }

  /// By its name in C++, Triton or PyTorch.
  static Type named(std::string_view name);

  bool is_boolean() const { return family == Family::boolean; }
  bool is_real() const { return family == Family::real; }
  bool is_integral() const { return family == Family::integer || is_boolean(); }
  Range range() const { return is_boolean() ? Range{0, 1} : Range::of_type(bits, is_unsigned); }
};

/// What an expression gives: a number, a vector of them, or a pointer.
struct Value {
  static constexpr int unknown_lanes = -1;

  Type type;  ///< of a pointer: what it points to
  /// An integer, up to multiples of 2^bits. A pointer's offset. A real's numerator, or its Op::real.
  Polynomial term;
  int lanes = 0;  ///< 0 for a scalar
  enum class Real { unknown, exact, inexact } real = Real::unknown;
  Integer denominator = 1;  ///< of an exact real: a power of two
  bool may_wrap = false;    ///< it comes straight from a sum or a product
  std::vector<Arithmetic> relies_on;

  std::optional<View> buffer;  ///< if it is a pointer
  std::string_view pointer;
  int closure = -1;  ///< if it is a lambda
};

/// The arithmetic that C++, Triton and the wrapper share, and the loops and facts at the point that is read.
/// Every value that it does not model is opaque, so that it can only make a proof fail.
class Evaluator {
 public:
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;
  virtual ~Evaluator() = default;

 protected:
  enum class Dialect { cpp, triton, python };

  Evaluator(GraphModel& model, Dialect dialect, Call& call);

  /// Loops and facts that are added while it lives end with it.
  class Scope {
   public:
    explicit Scope(Evaluator& owner)
        : owner_(owner), facts_(owner.facts_.size()), loops_(owner.loops_.size()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      owner_.facts_.resize(facts_);
      owner_.loops_.resize(loops_);
    }

   private:
    Evaluator& owner_;
    size_t facts_;
    size_t loops_;
  };

  Value evaluate(const Expression& expression);
  Value evaluate(Tokens tokens, const Statement& statement);

  /// Names, calls, members, subscripts, lists and lambdas, and `&` and `*` before an operand.
  virtual Value evaluate_special(const Expression& expression) = 0;

  /// Lets a dialect see a sum before its operands are evaluated, and after.
  virtual std::optional<Value> evaluate_idiom(const Expression& /*sum*/) { return {}; }
  virtual void rename(Value& /*sum*/) {}

  static Value integer(const Polynomial& term, int bits = 64) {
    return {.type = Type::integer(bits), .term = term};
  }
  Value opaque(Type type, int lanes = 0);
  Value truth(AtomId condition, const Value& like) const;
  Value unary(std::string_view sign, Value operand);
  Value binary(std::string_view sign, Value left, Value right);
  Value convert(Value value, Type type);
  Value choose(Value test, Value first, Value second);
  Value extreme(Op op, Value left, Value right);

  /// The functions that all dialects have, by any of their names: min, floor, div_floor_integer...
  std::optional<Value> call_common(std::string_view name, const std::vector<Value>& arguments);

  /// Makes an integer's term its true value, or notes that it must fit its type to be so.
  void make_exact(Value& value);

  /// As a variable keeps it. A check of the variable then speaks of the same atom as an index with it.
  Value stored(Value value);

  /// Notes that the kernel's safety now depends on the value.
  void rely_on(const Value& value);
  Polynomial index_of(Value value);
  AtomId condition_of(Value& value);
  AtomId test_of(Value value);

  void assume(AtomId condition, Fact::Origin origin);
  bool is_known(const Polynomial& at_least_zero);

  /// Returns the variable, which runs from 0.
  Polynomial enter(Iteration iteration);

  /// Enters `for (x = start; x < end; x += step)`, and returns x.
  Polynomial enter_range(const Polynomial& start, const Polynomial& end, Integer step, Iteration iteration);

  void record(Access::Mode mode, const Value& pointer, bool is_certain = true);
  Value loaded(const Value& pointer, int lanes);

  /// Binds a kernel's parameter.
  Value pointer_to(size_t position, std::string_view name, Type type);
  Value scalar_at(size_t position, Type type);

  [[noreturn]] void refuse(const std::string& construct) const { throw Unmodelled(construct, line_); }

  GraphModel& model_;
  Terms& terms_;
  Dialect dialect_;
  Call& call_;
  Facts facts_;
  Iterations loops_;
  int line_ = 0;

 private:
  Value literal(std::string_view text) const;
  Value evaluate_binary(const Expression& expression);
  Value evaluate_under(AtomId condition, const Expression& expression);
  Type common_type(const Value& left, const Value& right) const;
  Value integer_binary(std::string_view sign, Value left, Value right);
  Value real_binary(std::string_view sign, const Value& left, const Value& right);
  AtomId compare(std::string_view sign, const Polynomial& difference);
  Polynomial as_real(const Value& value);
  Value round_real(std::string_view name, Value value);
  Polynomial truncated_quotient(const Polynomial& dividend, const Polynomial& divisor);
  void derive_from(AtomId bound);
  std::vector<Polynomial> variables(int lanes) const;

  size_t work_ = 0;
  int depth_ = 0;
};

}  // namespace assay::prove
