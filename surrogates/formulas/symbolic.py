"""Expressions in SymPy, with the inputs' scaling gathered into the weights, and their printed forms."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.numpy import NumPyPrinter
from sympy.printing.str import StrPrinter

from surrogates.formulas.expression import NAMES, Expression
from surrogates.kernels.programs import ADD, CONSTANT, DIVIDE, INPUT, LOG, MULTIPLY, POWER, SUBTRACT

Scaled = tuple[float, sympy.Expr]  # A factor, and what it multiplies.
_MODEST = 1e60  # Factors beyond this or its inverse stay inside, where they cannot overflow.
_LATEX_ESCAPES = str.maketrans(
    {**{c: "\\" + c for c in "#$%&_{} "}, "\\": r"\backslash{}", "^": r"\wedge{}", "~": r"\sim{}"}
)


def weighted_sum(
    terms: Sequence[Expression], weights: Sequence[float], intercept: float, symbols: Sequence[sympy.Symbol]
) -> sympy.Expr:
    parts = [_number(intercept)]
    for term, weight in zip(terms, weights, strict=True):
        factor, body = _convert(term, symbols)
        parts.append(_product(_number(weight * factor), body))
    return sympy.Add(*parts)


def undo_power(total: sympy.Expr, power: float) -> sympy.Expr:
    if power == 0:
        return sympy.exp(total, evaluate=False)
    return total if power == 1 else _power(total, 1 / power)


def _convert(term: Expression, symbols: Sequence[sympy.Symbol]) -> Scaled:
    stack: list[Scaled] = []
    for op, _, column, value, scale in term.nodes.tolist():
        if op == INPUT:
            stack.append((scale, symbols[column] - _number(value)))
        elif op == CONSTANT:
            stack.append((value, sympy.S.One))
        elif op < POWER:
            right = stack.pop()
            stack.append(_binary(op, stack.pop(), right))
        else:
            stack.append(_unary(op, value, *stack.pop()))
    return stack.pop()


def _binary(op: int, left: Scaled, right: Scaled) -> Scaled:
    (a, first), (b, second) = left, right
    if op == MULTIPLY:
        return a * b, _product(first, second)
    if op == DIVIDE:
        return a / b, _product(first, _power(second, -1.0))
    b *= {ADD: 1, SUBTRACT: -1}[op]
    factor = (b if first.is_number else a) or 1.0
    return factor, _product(_number(a / factor), first) + _product(_number(b / factor), second)


def _unary(op: int, value: float, factor: float, body: sympy.Expr) -> Scaled:
    if op not in (POWER, LOG):
        # Multiplied out, exp(a (x − b)) would be a huge number times a tiny one.
        inner = _product(_number(value * factor), body, distribute=False)
        return 1.0, getattr(sympy, NAMES[op])(inner, evaluate=bool(inner.is_number))
    if factor < 0 and not (op == POWER and value.is_integer()):
        factor, body = -factor, _product(sympy.S.NegativeOne, body)
    if op == LOG:
        return 1.0, sympy.log(body) + _number(math.log(factor))
    if factor and abs(value * math.log(abs(factor))) < math.log(_MODEST):
        return factor**value, _power(body, value)
    return 1.0, _power(_product(_number(factor), body, distribute=False), value, evaluate=False)


def _number(value: float) -> sympy.Expr:
    return sympy.Integer(int(value)) if abs(value) < 1e6 and value == int(value) else sympy.Float(value)


def _product(a: sympy.Expr, b: sympy.Expr, distribute: bool = True) -> sympy.Expr:
    """SymPy would rearrange exponentials as it multiplied, so their products are left as they are."""
    if a == 1 or b == 1:
        return b if a == 1 else a
    if a.is_Number and b.is_Add and distribute:
        return sympy.Add(*(_product(a, part) for part in b.args))
    if not (a.has(sympy.exp) or b.has(sympy.exp) or (a.is_Number and b.is_Add)):
        return a * b
    (p, first), (q, second) = a.as_coeff_mul(rational=False), b.as_coeff_mul(rational=False)
    return sympy.Mul(*([] if p * q == 1 else [p * q]), *first, *second, evaluate=False)


def _power(base: sympy.Expr, exponent: float, evaluate: bool = True) -> sympy.Expr:
    exact = sympy.S.Half if exponent == 0.5 else _number(exponent)
    return sympy.Pow(base, exact, evaluate=evaluate and not base.has(sympy.exp))


class _Text(StrPrinter):
    digits = 15

    def _print_Float(self, number: sympy.Float) -> str:
        return f"{float(number):.{self.digits}g}"


class _Latex(LatexPrinter):
    digits = 15

    def _print_Float(self, number: sympy.Float) -> str:
        return super()._print_Float(sympy.Float(number, self.digits))


class _NumPy(NumPyPrinter):
    def _print_Float(self, number: sympy.Float) -> str:
        return repr(float(number))


def text(expression: sympy.Expr, digits: int) -> str:
    printer = _Text()
    printer.digits = digits
    return printer.doprint(expression)


def latex(expression: sympy.Expr, digits: int) -> str:
    names = {s: rf"\mathrm{{{s.name.translate(_LATEX_ESCAPES)}}}" for s in expression.free_symbols}
    printer = _Latex({"symbol_names": names, "mul_symbol": r"\,"})
    printer.digits = digits
    return printer.doprint(expression)


def _anonymous(
    expression: sympy.Expr, symbols: Sequence[sympy.Symbol]
) -> tuple[sympy.Expr, list[sympy.Symbol]]:
    """The same in x0, x1, ..., so that no user's name is ever read as code."""
    plain = [sympy.Symbol(f"x{j}") for j in range(len(symbols))]
    with sympy.evaluate(False):
        return expression.xreplace(dict(zip(symbols, plain, strict=True))), plain


def numpy_source(expression: sympy.Expr, symbols: Sequence[sympy.Symbol]) -> str:
    body, plain = _anonymous(expression, symbols)
    reads = [f"{x} = X[:, {j}]  # {symbols[j].name!r}" for j, x in enumerate(plain) if body.has(x)]
    lines = [
        "X = numpy.asarray(X, float)",
        *reads,
        f"return numpy.zeros(len(X)) + ({_NumPy().doprint(body)})",
    ]
    return "import numpy\n\n\ndef predict(X):\n" + "".join(f"    {line}\n" for line in lines)


def numpy_function(expression: sympy.Expr, symbols: Sequence[sympy.Symbol]) -> Callable[..., np.ndarray]:
    body, plain = _anonymous(expression, symbols)
    function = sympy.lambdify(plain, body, [{"numpy": np}, "numpy"], printer=_NumPy, docstring_limit=0)

    def broadcasting(*inputs: np.ndarray) -> np.ndarray:
        arrays = np.broadcast_arrays(*(np.asarray(x, float) for x in inputs))
        return function(*arrays) + np.zeros_like(arrays[0])

    return broadcasting
