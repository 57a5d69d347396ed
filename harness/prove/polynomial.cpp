#include "harness/prove/polynomial.hpp"

#include <algorithm>
#include <functional>

namespace assay::prove {
namespace {

constexpr size_t term_limit = 500;

Integer checked_product(Integer left, Integer right) {
  // The margin lets products be added without a check of their own.
  constexpr Integer limit = Integer{1} << 110;
  Integer product = 0;
  if (__builtin_mul_overflow(left, right, &product) || product > limit || product < -limit) {
    throw Unmodelled("a constant above 2^110");
  }
  return product;
}

auto end_of(const Monomial& factors) { return std::find(factors.begin(), factors.end(), 0); }

Monomial product_of(const Monomial& left, const Monomial& right) {
  if (right[0] == 0) return left;
  Monomial product{};
  if (end_of(left) - left.begin() + (end_of(right) - right.begin()) > std::ssize(product)) {
    throw Unmodelled("a product of more than 8 unknowns");
  }
  std::merge(left.begin(), end_of(left), right.begin(), end_of(right), product.begin(), std::greater());
  return product;
}

std::optional<Monomial> quotient_of(const Monomial& whole, const Monomial& part) {
  if (!std::includes(whole.begin(), end_of(whole), part.begin(), end_of(part), std::greater())) return {};
  Monomial rest{};
  std::set_difference(whole.begin(), end_of(whole), part.begin(), end_of(part), rest.begin(), std::greater());
  return rest;
}

}  // namespace

Integer floor_divide(Integer dividend, Integer divisor) {
  const Integer quotient = dividend / divisor;
  return dividend % divisor != 0 && (dividend < 0) != (divisor < 0) ? quotient - 1 : quotient;
}

Integer common_divisor(Integer left, Integer right) {
  return right == 0 ? std::max(left, -left) : common_divisor(right, left % right);
}

Polynomial::Polynomial(Integer constant) {
  if (constant != 0) terms_.push_back({{}, constant});
}

Polynomial Polynomial::of(AtomId atom) {
  Polynomial polynomial;
  polynomial.terms_.push_back({{atom}, 1});
  return polynomial;
}

std::optional<Integer> Polynomial::constant() const {
  if (terms_.empty()) return 0;
  return terms_[0].factors[0] == 0 ? std::optional(terms_[0].coefficient) : std::nullopt;
}

AtomId Polynomial::atom() const {
  const bool is_atom = terms_.size() == 1 && terms_[0].coefficient == 1 && terms_[0].factors[1] == 0;
  return is_atom ? terms_[0].factors[0] : 0;
}

std::vector<AtomId> Polynomial::atoms() const {
  std::vector<AtomId> atoms;
  for (const Term& term : terms_) atoms.insert(atoms.end(), term.factors.begin(), end_of(term.factors));
  std::ranges::sort(atoms);
  atoms.erase(std::unique(atoms.begin(), atoms.end()), atoms.end());
  return atoms;
}

Polynomial Polynomial::coefficient(AtomId atom) const {
  Polynomial result;
  for (const Term& term : terms_) {
    if (const auto rest = quotient_of(term.factors, {atom}))
      result.terms_.push_back({*rest, term.coefficient});
  }
  return result;
}

std::optional<Polynomial> Polynomial::divided_by(const Polynomial& divisor) const {
  if (divisor.terms_.empty()) return {};
  const Term& leading = divisor.terms_[0];
  Polynomial quotient;
  for (Polynomial rest = *this; !rest.terms_.empty();) {
    const Term& first = rest.terms_[0];
    const auto factors = quotient_of(first.factors, leading.factors);
    if (!factors || first.coefficient % leading.coefficient != 0) return {};
    Polynomial step;
    step.terms_.push_back({*factors, first.coefficient / leading.coefficient});
    quotient = quotient + step;
    rest = rest - divisor * step;
  }
  return quotient;
}

Integer Polynomial::content() const {
  Integer common = 0;
  for (const Term& term : terms_) {
    if (term.factors[0] == 0 || common == 1) break;
    common = common_divisor(common, term.coefficient);
  }
  return common;
}

Polynomial Polynomial::floored(Integer divisor) const {
  Polynomial result = *this;
  for (Term& term : result.terms_) term.coefficient = floor_divide(term.coefficient, divisor);
  std::erase_if(result.terms_, [](const Term& term) { return term.coefficient == 0; });
  return result;
}

Polynomial Polynomial::sum(const Polynomial& left, const Polynomial& right, Integer factor) {
  Polynomial result;
  result.terms_.reserve(left.terms_.size() + right.terms_.size());
  auto first = left.terms_.begin();
  for (Term term : right.terms_) {
    term.coefficient = checked_product(term.coefficient, factor);
    while (first != left.terms_.end() && first->factors > term.factors) result.terms_.push_back(*first++);
    if (first != left.terms_.end() && first->factors == term.factors)
      term.coefficient += first++->coefficient;
    if (term.coefficient != 0) result.terms_.push_back(term);
  }
  result.terms_.insert(result.terms_.end(), first, left.terms_.end());
  if (result.terms_.size() > term_limit) throw Unmodelled("an index of more than 500 terms");
  return result;
}

Polynomial operator*(const Polynomial& left, const Polynomial& right) {
  if (left.terms_.size() < right.terms_.size()) return right * left;
  Polynomial result;
  for (const Polynomial::Term& term : right.terms_) {
    // Multiplying by one monomial keeps the order.
    Polynomial part = left;
    for (Polynomial::Term& each : part.terms_) each.factors = product_of(each.factors, term.factors);
    result = Polynomial::sum(result, part, term.coefficient);
  }
  return result;
}

}  // namespace assay::prove
