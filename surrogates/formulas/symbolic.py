"""Expressions in SymPy, with the inputs' scaling gathered into the weights, and their printed forms."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.numpy import NumPyPrinter
from sympy.printing.str import StrPrinter

from surrogates.formulas.expression import NAMES, Expression
from surrogates.formulas.formula import Formula
from surrogates.kernels.programs import ADD, CONSTANT, DIVIDE, INPUT, LOG, MULTIPLY, POWER, SUBTRACT

Scaled = tuple[float, sympy.Expr]  # A factor, and what it multiplies.
_MODEST = 1e60  # Factors beyond this or its inverse stay inside, where they cannot overflow.
_ROUNDING = 1e-13
_CANCELLATION = 100  # Multiplied out, a polynomial's parts may be this much larger than before.
_EXPANDED_DEGREE = 6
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


def simplified(formula: Formula) -> sympy.Expr:
    """The whole formula, with its polynomial part multiplied out if that is shorter and as accurate."""
    symbols = formula.symbols
    total = weighted_sum(formula.terms, formula.weights.tolist(), formula.intercept, symbols)
    sizes = [
        abs(w) * np.abs(term(formula.training_box.T)).max()
        for term, w in zip(formula.terms, formula.weights, strict=True)
    ]
    plain, other = sympy.sift(
        sympy.Add.make_args(total), lambda part: _degree(part) <= _EXPANDED_DEGREE, binary=True
    )
    reach = {
        x: sympy.Float(size) for x, size in zip(symbols, np.abs(formula.bounds).max(axis=1), strict=True)
    }
    monomials = {m: abs(float(m.xreplace(reach))) for m in sympy.Add.make_args(sympy.Add(*plain).expand())}
    scale = abs(formula.intercept) + sum(sizes)
    if sum(monomials.values()) < _CANCELLATION * scale:
        kept = [m.as_coeff_Mul() for m, size in monomials.items() if size > _ROUNDING * scale]
        expanded = [_number(float(factor)) * body for factor, body in kept]
        total = sympy.Add(*min(expanded, plain, key=sympy.count_ops), *other)
    if formula.power == 0:
        return _exponential(total)
    return total if formula.power == 1 else _power(total, 1 / formula.power)


def _degree(part: sympy.Expr) -> float:
    """An upper limit on a polynomial's degree; infinite for anything else."""
    if part.is_Atom:
        return int(part.is_Symbol)
    if part.is_Pow and part.exp.is_Integer and part.exp > 0:
        return _degree(part.base) * int(part.exp)
    degrees = map(_degree, part.args)
    return max(degrees) if part.is_Add else sum(degrees) if part.is_Mul else math.inf


def _exponential(total: sympy.Expr) -> sympy.Expr:
    """exp(total), with its logarithms as powers."""
    factors, rest = [], []
    for part in sympy.Add.make_args(total):
        weight, body = part.as_coeff_Mul()
        if body == 1 and abs(weight) < math.log(_MODEST):
            factors.append(_number(math.exp(weight)))
        elif isinstance(body, sympy.log) and body.args[0].is_Symbol and abs(weight) <= _EXPANDED_DEGREE:
            factors.append(_power(body.args[0], float(weight)))
        else:
            rest.append(part)
    return _product(sympy.Mul(*factors), sympy.exp(sympy.Add(*rest), evaluate=not rest))


def _convert(term: Expression, symbols: Sequence[sympy.Symbol]) -> Scaled:
    stack: list[Scaled] = []
    for op, _, column, value, scale in term.nodes.tolist():
        if op == INPUT:
            stack.append((scale, symbols[column] - _number(value if abs(value * scale) > _ROUNDING else 0)))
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
    """A short decimal, if the value differs from one by rounding alone."""
    short = float(f"{value:.6g}")
    value = short if abs(value - short) <= _ROUNDING * abs(value) else value
    return sympy.Integer(int(value)) if abs(value) < 1e6 and value == int(value) else sympy.Float(value)


def _product(a: sympy.Expr, b: sympy.Expr, distribute: bool = True) -> sympy.Expr:
    """SymPy would rearrange exponentials as it multiplied, so their products are left as they are."""
    if a == 1 or b == 1:
        return b if a == 1 else a
    if a.is_Number and b.is_Add and distribute:
        return sympy.Add(*(_product(a, part) for part in b.args))
    if not (a.has(sympy.exp) or b.has(sympy.exp) or (a.is_Number and b.is_Add)):
        return a * b
    numbers, rest = sympy.sift(
        (*sympy.Mul.make_args(a), *sympy.Mul.make_args(b)), lambda x: x.is_Number, binary=True
    )
    factor = _number(math.prod(map(float, numbers)))
    return sympy.Mul(*([] if factor == 1 else [factor]), *rest, evaluate=False)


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
