"""Expressions and formulas in SymPy, with the inputs' scaling gathered into the weights."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import sympy

from surrogates.formulas.expression import Expression
from surrogates.formulas.nodes import ProgramNode, unpack
from surrogates.formulas.numeric import NumericFormula
from surrogates.kernels.programs import ADD, ARITY, CONSTANT, COS, DIVIDE, EXP, LOG, MULTIPLY, POWER, SIN

_ROUNDING = 1e-13
_CANCELLATION = 100  # Multiplied out, a polynomial's parts may be this much larger than before.
_EXPANDED_DEGREE = 6
_MODEST_EXPONENT = 20
_LARGEST_INTEGER = 1e6  # A larger whole number reads better with an exponent.
_WAVES = {SIN: sympy.sin, COS: sympy.cos}


class _Factored(NamedTuple):
    """A number times a SymPy expression. Kept apart, the numbers of a whole term gather into one."""

    factor: float
    body: sympy.Expr


def symbols_named(names: Sequence[str]) -> list[sympy.Symbol]:
    """One symbol for each name, whatever it holds. `sympy.symbols` would split a name at its spaces."""
    return [sympy.Symbol(name) for name in names]


def to_sympy(term: Expression, symbols: Sequence[sympy.Symbol], weight: float = 1.0) -> sympy.Expr:
    """A multiple of an expression, with one of `symbols` for each column."""
    stack: list[_Factored] = []
    for node in unpack(term.nodes):
        if ARITY[node.op] == 0:
            result = _leaf(node, symbols)
        elif ARITY[node.op] == 1:
            result = _unary(node, stack.pop())
        else:
            right = stack.pop()
            result = _binary(node.op, stack.pop(), right)
        if result.body.is_number:
            result = _Factored(result.factor * float(result.body), sympy.S.One)
        stack.append(result)
    factor, body = stack.pop()
    return _number(weight * factor) * body


def simplified(formula: NumericFormula) -> sympy.Expr:
    """The formula's response, in a short form that is as accurate as its own."""
    symbols = symbols_named(formula.names)
    weighted = zip(formula.terms, formula.weights.tolist(), strict=True)
    total = sympy.Add(_number(formula.intercept), *(to_sympy(term, symbols, weight) for term, weight in weighted))
    total = _multiplied_out(total, formula)
    if formula.power == 0:
        return _as_power_law(total)
    return total ** _exponent(1 / formula.power)


def _as_power_law(logarithm: sympy.Expr) -> sympy.Expr:
    """exp(logarithm), with each p · log(x) in it written as a factor x ** p."""
    powers = []
    rest = []
    for part in sympy.Add.make_args(logarithm):
        weight, body = part.as_coeff_Mul()
        if isinstance(body, sympy.log) and body.args[0].is_Symbol and abs(weight) <= _EXPANDED_DEGREE:
            powers.append(body.args[0] ** _exponent(float(weight)))
        else:
            rest.append(part)
    factor, body = _exponential(sympy.Add(*rest))
    return sympy.Mul(_number(factor), body, *powers)


def _multiplied_out(total: sympy.Expr, formula: NumericFormula) -> sympy.Expr:
    """With its polynomial part expanded, if that is shorter and as accurate."""
    corners = formula.training_box.T
    term_sizes = [np.abs(term(corners)).max() for term in formula.terms]
    scale = abs(formula.intercept) + np.abs(formula.weights) @ term_sizes
    largest_inputs = map(sympy.Float, np.abs(formula.bounds).max(axis=1))
    at_largest = dict(zip(symbols_named(formula.names), largest_inputs, strict=True))

    parts = sympy.Add.make_args(total)
    polynomial, other = sympy.sift(parts, lambda part: _degree(part) <= _EXPANDED_DEGREE, binary=True)
    monomials = sympy.Add.make_args(sympy.Add(*polynomial).expand())
    sizes = {monomial: abs(float(monomial.xreplace(at_largest))) for monomial in monomials}
    if sum(sizes.values()) >= _CANCELLATION * scale:
        return total
    kept = [monomial.as_coeff_Mul() for monomial, size in sizes.items() if size > _ROUNDING * scale]
    expanded = [_number(float(factor)) * body for factor, body in kept]
    return sympy.Add(*min(expanded, polynomial, key=sympy.count_ops), *other)


def _degree(part: sympy.Expr) -> float:
    """An upper limit on a polynomial's degree; infinite for anything else."""
    if part.is_Atom:
        return 1 if part.is_Symbol else 0
    if part.is_Pow and part.exp.is_Integer and part.exp > 0:
        return _degree(part.base) * int(part.exp)
    if part.is_Add:
        return max(map(_degree, part.args))
    if part.is_Mul:
        return sum(map(_degree, part.args))
    return math.inf


def _leaf(node: ProgramNode, symbols: Sequence[sympy.Symbol]) -> _Factored:
    if node.op == CONSTANT:
        return _Factored(node.value, sympy.S.One)
    origin = node.value if abs(node.value * node.scale) > _ROUNDING else 0
    return _Factored(node.scale, symbols[node.column] - _number(origin))


def _binary(op: int, left: _Factored, right: _Factored) -> _Factored:
    if op == MULTIPLY:
        return _Factored(left.factor * right.factor, left.body * right.body)
    if op == DIVIDE:
        return _Factored(left.factor / right.factor, left.body / right.body)
    right_factor = right.factor if op == ADD else -right.factor
    # The first part that holds an input is left with a factor of 1.
    common = (right_factor if left.body.is_number else left.factor) or 1.0
    return _Factored(common, _number(left.factor / common) * left.body + _number(right_factor / common) * right.body)


def _unary(node: ProgramNode, argument: _Factored) -> _Factored:
    factor, body = argument
    if node.op == EXP:
        return _exponential(_number(node.value * factor) * body)
    if node.op in _WAVES:
        return _Factored(1.0, _WAVES[node.op](_number(node.value * factor) * body))
    takes_negatives = node.op == POWER and node.value.is_integer()
    if factor < 0 and not takes_negatives:
        factor = -factor
        body = -body
    if node.op == LOG:
        return _Factored(1.0, sympy.log(body) + _number(math.log(factor)))
    return _Factored(factor**node.value, body ** _exponent(node.value))


def _exponential(argument: sympy.Expr) -> _Factored:
    """SymPy would turn exp(x − 1000.5) into a tiny number times a huge one, but leaves exp(x − 1000)."""
    constant, rest = argument.as_coeff_Add()
    whole = round(float(constant)) if abs(constant) > _MODEST_EXPONENT else 0
    return _Factored(math.exp(float(constant) - whole), sympy.exp(rest + whole))


def _exponent(value: float) -> sympy.Expr:
    return sympy.S.Half if value == 0.5 else _number(value)


def _number(value: float) -> sympy.Expr:
    """A short decimal, if the value differs from one by rounding alone."""
    short = float(f"{value:.6g}")
    if abs(value - short) <= _ROUNDING * abs(value):
        value = short
    if abs(value) < _LARGEST_INTEGER and value == int(value):
        return sympy.Integer(int(value))
    return sympy.Float(value)
