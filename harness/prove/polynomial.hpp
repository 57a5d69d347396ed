#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <vector>

namespace assay::prove {

/// Thrown at what the proofs do not model, with its name. It makes them `unknown`.
class Unmodelled : public std::runtime_error {
 public:
  explicit Unmodelled(const std::string& construct, int at = 0) : runtime_error(construct), line(at) {}
  int line;
};

using Integer = __int128;

Integer floor_divide(Integer dividend, Integer divisor);
Integer common_divisor(Integer left, Integer right);

/// What a polynomial is made of: see `Terms`. 0 is none.
using AtomId = uint32_t;

/// Its factors in falling order, then zeros.
using Monomial = std::array<AtomId, 8>;

/// Exact, and in one normal form, so equal polynomials compare equal. One that grows too large is Unmodelled.
class Polynomial {
 public:
  struct Term {
    Monomial factors{};
    Integer coefficient = 0;

    auto operator<=>(const Term&) const = default;
  };

  Polynomial(Integer constant = 0);
  static Polynomial of(AtomId atom);

  const std::vector<Term>& terms() const { return terms_; }
  std::optional<Integer> constant() const;

  /// The atom that it consists of, or 0.
  AtomId atom() const;
  std::vector<AtomId> atoms() const;

  /// The terms that have the atom as a factor, divided by it.
  Polynomial coefficient(AtomId atom) const;

  /// The quotient, if nothing remains.
  std::optional<Polynomial> divided_by(const Polynomial& divisor) const;

  /// The greatest common divisor of the coefficients, leaving out the constant.
  Integer content() const;

  /// Divides each coefficient, rounding down.
  Polynomial floored(Integer divisor) const;

  friend Polynomial operator+(const Polynomial& left, const Polynomial& right) { return sum(left, right, 1); }
  friend Polynomial operator-(const Polynomial& left, const Polynomial& right) {
    return sum(left, right, -1);
  }
  friend Polynomial operator*(const Polynomial& left, const Polynomial& right);
  Polynomial operator-() const { return sum(0, *this, -1); }
  auto operator<=>(const Polynomial&) const = default;

 private:
  static Polynomial sum(const Polynomial& left, const Polynomial& right, Integer factor);

  std::vector<Term> terms_;  ///< in falling order
};

}  // namespace assay::prove
