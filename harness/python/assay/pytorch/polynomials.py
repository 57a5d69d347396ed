"""Answers for `sympy.simplify` where the answer is plain. It takes 10 ms to leave an index as it is.

Only polynomials in plain symbols are judged, so none of PyTorch's own functions is passed over.
"""

import math

import sympy

# The releases of sympy with which tests/data/polynomials.py has found the same answers.
PROVEN_ON = ("1.13.", "1.14.")


def plain_answer(expr: sympy.Basic) -> sympy.Basic | None:
    """What `sympy.simplify(expr)` returns, or None if only it can tell."""
    if not _is_polynomial(expr):
        return None
    terms = sympy.Add.make_args(expr)
    if all(map(_is_monomial, terms)):
        return expr if len(terms) == 1 or not _share_a_factor(terms) else None
    # A stride, which Inductor writes as the difference of two indices.
    expanded = sympy.expand_mul(expr)
    return expanded if _is_monomial(expanded) else None


def _is_polynomial(expr: sympy.Basic) -> bool:
    return all(map(_is_polynomial, expr.args)) if type(expr) in (sympy.Add, sympy.Mul) else _is_factor(expr)


def _is_monomial(expr: sympy.Basic) -> bool:
    return all(map(_is_factor, sympy.Mul.make_args(expr)))


def _is_factor(expr: sympy.Basic) -> bool:
    if type(expr) is sympy.Pow:
        return _is_plain_symbol(expr.base) and isinstance(expr.exp, sympy.Integer) and expr.exp.p > 0
    return isinstance(expr, sympy.Integer) or _is_plain_symbol(expr)


def _is_plain_symbol(expr: sympy.Basic) -> bool:
    return type(expr) is sympy.Symbol and expr.is_commutative and not expr.is_zero and not expr.is_infinite


def _share_a_factor(monomials: tuple[sympy.Expr, ...]) -> bool:
    divisor = math.gcd(*(int(monomial.as_coeff_Mul()[0]) for monomial in monomials))
    return divisor > 1 or bool(set.intersection(*(monomial.free_symbols for monomial in monomials)))
