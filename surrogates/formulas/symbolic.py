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
from surrogates.kernels.programs import ADD, CONSTANT, DIVIDE, EXP, INPUT, LOG, MULTIPLY, POWER

Scaled = tuple[float, sympy.Expr]  # A factor, and what it multiplies.
_ROUNDING = 1e-13
_CANCELLATION = 100  # Multiplied out, a polynomial's parts may be this much larger than before.
_EXPANDED_DEGREE = 6
_MODEST_EXPONENT = 20
_LATEX_ESCAPES = str.maketrans(
    {**{c: "\\" + c for c in "#$%&_{} "}, "\\": r"\backslash{}", "^": r"\wedge{}", "~": r"\sim{}"}
)


def weighted_sum(
    terms: Sequence[Expression], weights: Sequence[float], intercept: float, symbols: Sequence[sympy.Symbol]
) -> sympy.Expr:
    scaled = (_convert(term, symbols) for term in terms)
    parts = [_number(weight * factor) * body for weight, (factor, body) in zip(weights, scaled, strict=True)]
    return sympy.Add(_number(intercept), *parts)


def simplified(formula: Formula) -> sympy.Expr:
    total = weighted_sum(formula.terms, formula.weights.tolist(), formula.intercept, formula.symbols)
    total = _multiplied_out(total, formula)
    if formula.power != 0:
        return total ** _exponent(1 / formula.power)
    powers, rest = [], []
    for part in sympy.Add.make_args(total):
        weight, body = part.as_coeff_Mul()
        if isinstance(body, sympy.log) and body.args[0].is_Symbol and abs(weight) <= _EXPANDED_DEGREE:
            powers.append(body.args[0] ** _exponent(float(weight)))
        else:
            rest.append(part)
    factor, body = _exponential(sympy.Add(*rest))
    return sympy.Mul(_number(factor), body, *powers)


def _multiplied_out(total: sympy.Expr, formula: Formula) -> sympy.Expr:
    """With its polynomial part expanded, if that is shorter and as accurate."""
    corners = formula.training_box.T
    sizes = [np.abs(term(corners)).max() for term in formula.terms]
    scale = abs(formula.intercept) + np.abs(formula.weights) @ sizes
    reach = dict(zip(formula.symbols, map(sympy.Float, np.abs(formula.bounds).max(axis=1)), strict=True))
    parts = sympy.Add.make_args(total)
    plain, other = sympy.sift(parts, lambda part: _degree(part) <= _EXPANDED_DEGREE, binary=True)
    monomials = {m: abs(float(m.xreplace(reach))) for m in sympy.Add.make_args(sympy.Add(*plain).expand())}
    if sum(monomials.values()) >= _CANCELLATION * scale:
        return total
    kept = [m.as_coeff_Mul() for m, size in monomials.items() if size > _ROUNDING * scale]
    expanded = [_number(float(factor)) * body for factor, body in kept]
    return sympy.Add(*min(expanded, plain, key=sympy.count_ops), *other)


def _degree(part: sympy.Expr) -> float:
    """An upper limit on a polynomial's degree; infinite for anything else."""
    if part.is_Atom:
        return int(part.is_Symbol)
    if part.is_Pow and part.exp.is_Integer and part.exp > 0:
        return _degree(part.base) * int(part.exp)
    degrees = map(_degree, part.args)
    return max(degrees) if part.is_Add else sum(degrees) if part.is_Mul else math.inf


def _convert(term: Expression, symbols: Sequence[sympy.Symbol]) -> Scaled:
    stack: list[Scaled] = []
    for op, _, column, value, scale in term.nodes.tolist():
        if op == INPUT:
            factor, body = scale, symbols[column] - _number(value if abs(value * scale) > _ROUNDING else 0)
        elif op == CONSTANT:
            factor, body = value, sympy.S.One
        elif op < POWER:
            right = stack.pop()
            factor, body = _binary(op, stack.pop(), right)
        else:
            factor, body = _unary(op, value, *stack.pop())
        stack.append((factor * float(body), sympy.S.One) if body.is_number else (factor, body))
    return stack.pop()


def _binary(op: int, left: Scaled, right: Scaled) -> Scaled:
    (a, first), (b, second) = left, right
    if op == MULTIPLY:
        return a * b, first * second
    if op == DIVIDE:
        return a / b, first / second
    b = b if op == ADD else -b
    factor = (b if first.is_number else a) or 1.0
    return factor, _number(a / factor) * first + _number(b / factor) * second


def _unary(op: int, value: float, factor: float, body: sympy.Expr) -> Scaled:
    if op not in (POWER, LOG):
        argument = _number(value * factor) * body
        return _exponential(argument) if op == EXP else (1.0, getattr(sympy, NAMES[op])(argument))
    if factor < 0 and not (op == POWER and value.is_integer()):
        factor, body = -factor, -body
    if op == LOG:
        return 1.0, sympy.log(body) + _number(math.log(factor))
    return factor**value, body ** _exponent(value)


def _exponential(argument: sympy.Expr) -> Scaled:
    """SymPy would turn exp(x − 1000.5) into a tiny number times a huge one, but leaves exp(x − 1000)."""
    constant, rest = argument.as_coeff_Add()
    whole = round(float(constant)) if abs(constant) > _MODEST_EXPONENT else 0
    return math.exp(float(constant) - whole), sympy.exp(rest + whole)


def _exponent(value: float) -> sympy.Expr:
    return sympy.S.Half if value == 0.5 else _number(value)


def _number(value: float) -> sympy.Expr:
    """A short decimal, if the value differs from one by rounding alone."""
    short = float(f"{value:.6g}")
    value = short if abs(value - short) <= _ROUNDING * abs(value) else value
    return sympy.Integer(int(value)) if abs(value) < 1e6 and value == int(value) else sympy.Float(value)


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


def _anonymous(expression: sympy.Expr, symbols: Sequence[sympy.Symbol]) -> tuple[sympy.Expr, list[sympy.Symbol]]:
    """The same in x0, x1, ..., so that no user's name is ever read as code."""
    plain = [sympy.Symbol(f"x{j}") for j in range(len(symbols))]
    return expression.xreplace(dict(zip(symbols, plain, strict=True))), plain


def numpy_source(expression: sympy.Expr, symbols: Sequence[sympy.Symbol]) -> str:
    body, plain = _anonymous(expression, symbols)
    reads = [f"{x} = X[:, {j}]  # {symbols[j].name!r}" for j, x in enumerate(plain) if body.has(x)]
    lines = ["X = numpy.asarray(X, float)", *reads, f"return numpy.zeros(len(X)) + ({_NumPy().doprint(body)})"]
    return "import numpy\n\n\ndef predict(X):\n" + "".join(f"    {line}\n" for line in lines)


def numpy_function(expression: sympy.Expr, symbols: Sequence[sympy.Symbol]) -> Callable[..., np.ndarray]:
    body, plain = _anonymous(expression, symbols)
    function = sympy.lambdify(plain, body, [{"numpy": np}, "numpy"], printer=_NumPy, docstring_limit=0)

    def broadcasting(*inputs: np.ndarray) -> np.ndarray:
        arrays = np.broadcast_arrays(*(np.asarray(x, float) for x in inputs))
        return function(*arrays) + np.zeros_like(arrays[0])

    return broadcasting
