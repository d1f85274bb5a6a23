"""A SymPy expression as text, as LaTeX and as NumPy code. Users' names stay text in each.

A `_print_Float` method is SymPy's documented way to change how a printer writes numbers.
"""

from collections.abc import Callable, Sequence

import numpy as np
import sympy
from numpy.typing import ArrayLike
from sympy.printing.latex import LatexPrinter
from sympy.printing.numpy import NumPyPrinter
from sympy.printing.str import StrPrinter

from surrogates.numerics import default_float_errors

_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{} "}
    | {"\\": r"\backslash{}", "^": r"\wedge{}", "~": r"\sim{}"}
)


class _RoundedText(StrPrinter):
    def __init__(self, digits: int) -> None:
        super().__init__()
        self.digits = digits

    def _print_Float(self, number: sympy.Float) -> str:
        return f"{float(number):.{self.digits}g}"


class _RoundedLatex(LatexPrinter):
    def __init__(self, digits: int, symbol_names: dict[sympy.Symbol, str]) -> None:
        super().__init__({"symbol_names": symbol_names, "mul_symbol": r"\,"})
        self.digits = digits

    def _print_Float(self, number: sympy.Float) -> str:
        return super()._print_Float(sympy.Float(number, self.digits))


class _ExactNumPy(NumPyPrinter):
    def _print_Float(self, number: sympy.Float) -> str:
        return repr(float(number))


def text(expression: sympy.Expr, digits: int) -> str:
    """In Python's notation, with numbers to `digits` significant digits."""
    return _RoundedText(digits).doprint(expression)


def latex(expression: sympy.Expr, digits: int) -> str:
    """In LaTeX, with each name upright and escaped."""
    names = {symbol: rf"\mathrm{{{symbol.name.translate(_LATEX_ESCAPES)}}}" for symbol in expression.free_symbols}
    return _RoundedLatex(digits, names).doprint(expression)


def numpy_source(expression: sympy.Expr, symbols: Sequence[sympy.Symbol]) -> str:
    """A module with one function, `predict(X)`, where X has a column for each of `symbols`."""
    body, arguments = _anonymous(expression, symbols)
    lines = ["X = numpy.asarray(X, float)"]
    for column, argument in enumerate(arguments):
        if body.has(argument):
            lines.append(f"{argument} = X[:, {column}]  # {symbols[column].name!r}")
    lines.append(f"return numpy.zeros(len(X)) + ({_ExactNumPy().doprint(body)})")
    return "import numpy\n\n\ndef predict(X):\n" + "".join(f"    {line}\n" for line in lines)


def numpy_function(expression: sympy.Expr, symbols: Sequence[sympy.Symbol]) -> Callable[..., np.ndarray]:
    """A function of one argument for each of `symbols`. Its result has their common shape, even if it is constant."""
    body, arguments = _anonymous(expression, symbols)
    function = sympy.lambdify(arguments, body, [{"numpy": np}, "numpy"], printer=_ExactNumPy, docstring_limit=0)

    @default_float_errors
    def broadcasting(*inputs: ArrayLike) -> np.ndarray:
        arrays = np.broadcast_arrays(*(np.asarray(values, float) for values in inputs))
        return function(*arrays) + np.zeros_like(arrays[0])

    return broadcasting


def _anonymous(expression: sympy.Expr, symbols: Sequence[sympy.Symbol]) -> tuple[sympy.Expr, list[sympy.Symbol]]:
    """The same in x0, x1, ..., so that no user's name is ever read as code."""
    arguments = [sympy.Symbol(f"x{column}") for column in range(len(symbols))]
    return expression.xreplace(dict(zip(symbols, arguments, strict=True))), arguments
