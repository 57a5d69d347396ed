"""Holds assay's answers for `sympy.simplify` to sympy's own, on random indices. Usage: polynomials.py SEED COUNT."""

import json
import random
import runpy
import sys
from pathlib import Path

import sympy

FOLDER = Path(__file__).parents[2] / "harness/python/assay/pytorch"
SYMBOLS = [
    *sympy.symbols("s0 s27 ks1", integer=True, positive=True),
    *sympy.symbols("x0 x1 d2", integer=True, nonnegative=True),
    sympy.Symbol("tmp3", integer=True),
    sympy.Symbol("x0_div_c0"),
]
ODDITIES = [
    sympy.Symbol("nothing", zero=True),
    sympy.Rational(1, 2),
    sympy.Float(2),
    1 / SYMBOLS[0],
    sympy.floor(SYMBOLS[3] / 2),
    sympy.Abs(SYMBOLS[6]),
]


def factor(depth):
    kind = random.random()
    if kind < 0.03:
        return random.choice(ODDITIES)
    return polynomial(depth - 1) if depth and kind < 0.15 else random.choice(SYMBOLS)


def polynomial(depth):
    coefficients = random.choice([(1,), (1, 1, -1, 2, -2, 3, 4, 6, 27), (-1, -2, -3), (2, 4, -6, 2**40)])
    terms = (
        random.choice(coefficients) * sympy.Mul(*(factor(depth) for _ in range(random.randrange(4))))
        for _ in range(random.randint(1, 5))
    )
    return sympy.Add(*terms)


def index_or_stride():
    index, variable = polynomial(1), random.choice(SYMBOLS)
    return index if random.random() < 0.6 else index.xreplace({variable: variable + 1}) - index


def main(seed, count):
    random.seed(seed)
    plain_answer = runpy.run_path(str(FOLDER / "polynomials.py"))["plain_answer"]
    answers = {expr: plain_answer(expr) for expr in (index_or_stride() for _ in range(count))}
    answered = {expr: answer for expr, answer in answers.items() if answer is not None}
    wrong = [str(expr) for expr, answer in answered.items() if sympy.srepr(answer) != sympy.srepr(sympy.simplify(expr))]
    print(json.dumps({"answered": len(answered), "wrong": wrong}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
