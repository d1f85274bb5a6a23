"""A fitted model in closed form."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from surrogates.formulas.expression import Expression, chain, ranges_of, run, slopes_of
from surrogates.kernels.programs import INPUT, enclose

if TYPE_CHECKING:
    import sympy

    from surrogates.formulas.uncertainty import Propagation

_BLOCK = 1024  # Rows evaluated at once, so that memory does not grow with nodes × rows.
_LARGEST_LOG = 700
_SLICES = (8, 128)  # Pieces of each input's range when the sum's limits are sought.


@dataclass(frozen=True, eq=False)
class Formula:
    """y ** power = intercept + Σ weights · terms, where a power of zero means log y.

    X has one column for each of `names`, in raw units. The formula is finite throughout `bounds`.
    """

    terms: tuple[Expression, ...]
    weights: np.ndarray
    intercept: float
    bounds: np.ndarray
    training_box: np.ndarray
    names: tuple[str, ...]
    power: float = 1.0
    target: str = "y"

    @property
    def size(self) -> int:
        """The number of nodes in its terms."""
        return sum(term.size for term in self.terms)

    def renamed(self, names: Sequence[str], target: str = "y") -> Formula:
        if len(set(names)) != len(names) or len(names) != len(self.names):
            raise ValueError(f"The formula needs {len(self.names)} different names, not {list(names)}.")
        return replace(self, names=tuple(names), target=target)

    def rows(self, X: ArrayLike) -> np.ndarray:
        """X as a checked array. A DataFrame's columns are picked by name."""
        labels = getattr(X, "columns", ())
        if set(self.names) <= set(labels):
            X = X[list(self.names)]  # type: ignore[index, call-overload]
        elif set(self.names) & set(labels):
            raise ValueError(f"X lacks the columns {[name for name in self.names if name not in labels]}.")
        rows = np.asarray(X, float)
        if rows.ndim != 2 or rows.shape[1] != len(self.names):
            raise ValueError(f"X must have the shape (rows, {len(self.names)}), not {rows.shape}.")
        if not np.isfinite(rows).all():
            row, column = np.argwhere(~np.isfinite(rows))[0]
            raise ValueError(f"X holds {rows[row, column]} in row {row}, column {self.names[column]!r}.")
        return rows

    def predict(self, X: ArrayLike) -> np.ndarray:
        """If a row outside `bounds` leaves it undefined, warn and use the nearest point inside."""
        X = self.rows(X)
        with np.errstate(all="ignore"):
            y = self._response(self._combine(X, self.weights))
        undefined = ~np.isfinite(y)
        if undefined.any():
            warnings.warn(
                f"The formula is undefined at row {undefined.argmax()} ({undefined.sum()} in all), outside "
                "its bounds: the nearest point inside was used. Fit with `bounds` that hold these rows.",
                RuntimeWarning,
                stacklevel=2,
            )
            y[undefined] = self._response(self._combine(X[undefined].clip(*self.bounds.T), self.weights))
        return y

    def value_and_gradient(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The predictions (rows,), and their derivatives by the inputs (rows, inputs)."""
        X = self.rows(X)
        nodes, roots = self._program
        total, gradient = np.empty(len(X)), np.empty(X.shape)
        reading, shares = self._input_nodes
        for rows in _blocks(len(X)):
            out = run(nodes, X[rows])
            total[rows] = self.weights @ out[roots]
            gradient[rows] = slopes_of(nodes, out)[reading].T @ shares
        y = self._response(total)
        if self.power == 0:
            gradient *= y[:, None]
        elif self.power != 1:
            gradient *= (total[:, None] + self.intercept) ** (1 / self.power - 1) / self.power
        return y, gradient

    @cached_property
    def variables(self) -> tuple[tuple[int, ...], ...]:
        """The inputs of each intervening variable: every input alone, then the sets that interact."""
        several = {term.inputs for term in self.terms if len(term.inputs) > 1}
        return (*((j,) for j in range(len(self.names))), *sorted(several))

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The intervening variables (rows, variables): each is the weighted sum of its terms."""
        return self._combine(self.rows(X), self._membership)

    def outside(self, X: ArrayLike) -> np.ndarray:
        """Whether each row lies outside the box that the training data spanned."""
        X = self.rows(X)
        return np.any((self.training_box[:, 0] > X) | (self.training_box[:, 1] < X), axis=1)

    def is_finite(self) -> bool:
        """Whether interval arithmetic proves the whole formula finite throughout `bounds`."""
        if ranges_of(self._program[0], self.bounds) is None:
            return False
        if self.power > 0 and (1 / self.power).is_integer():
            return True
        limits = map(self._limits, _SLICES)
        return any(high < _LARGEST_LOG if self.power == 0 else low > 0 for low, high in limits)

    def _limits(self, slices: int) -> tuple[float, float]:
        """Limits on the sum. Terms of one input often cancel, so they are enclosed slice by slice."""
        nodes, roots = self._program
        edges = np.linspace(self.bounds[:, 0], self.bounds[:, 1], slices + 1)
        boxes = [self.bounds, *np.stack([edges[:-1], edges[1:]], axis=2)]
        ranges = np.full((len(boxes), len(nodes), 2), np.nan)
        for box, out in zip(boxes, ranges, strict=True):
            enclose(nodes, box.copy(), out)
        single = np.array([len(term.inputs) == 1 for term in self.terms], bool)
        terms = np.where(single[:, None], ranges[1:, roots], ranges[0, roots]) * self.weights[:, None]
        low, high = np.sort(terms, axis=2).transpose(2, 0, 1) @ (self._membership != 0)
        return self.intercept + low.min(axis=0).sum(), self.intercept + high.max(axis=0).sum()

    @cached_property
    def expression(self) -> sympy.Expr:
        """The SymPy expression that `predict` evaluates, in `symbols`."""
        from surrogates.formulas import symbolic

        return symbolic.simplified(self)

    @property
    def symbols(self) -> list[sympy.Symbol]:
        import sympy

        return [sympy.Symbol(name) for name in self.names]

    def derivative(self, name: str) -> sympy.Expr:
        """The derivative by one input, as a SymPy expression."""
        if name not in self.names:
            raise ValueError(f"No input is named {name!r}; the inputs are {', '.join(self.names)}.")
        return self.expression.diff(self.symbols[self.names.index(name)])

    def __str__(self) -> str:
        return self.text()

    def text(self, digits: int = 15) -> str:
        """The right-hand side. Terms may cancel, so with fewer digits it is for reading, not computing."""
        from surrogates.formulas import symbolic

        return symbolic.text(self.expression, digits)

    def latex(self, digits: int = 6) -> str:
        """The right-hand side in LaTeX, with the names escaped."""
        from surrogates.formulas import symbolic

        return symbolic.latex(self.expression, digits)

    def numpy_source(self) -> str:
        """The text of a module whose `predict(X)` needs only NumPy."""
        from surrogates.formulas import symbolic

        return symbolic.numpy_source(self.expression, self.symbols)

    def numpy_function(self) -> Callable[..., np.ndarray]:
        """A NumPy function that takes one argument for each input, and broadcasts them."""
        from surrogates.formulas import symbolic

        return symbolic.numpy_function(self.expression, self.symbols)

    def propagate(
        self, distributions: Sequence[Any] | Mapping[str, Any], samples: int = 2**14, seed: int = 0
    ) -> Propagation:
        """The response's mean and variance, and each input's share, for independent random inputs.

        Give a frozen `scipy.stats` distribution or a fixed number for each input, in order or by name.
        """
        from surrogates.formulas.uncertainty import propagate

        return propagate(self, distributions, samples, seed)

    def save(self, path: str | PathLike[str]) -> None:
        """Write it as versioned JSON."""
        from surrogates.formulas import storage

        storage.save(self, path)

    @staticmethod
    def load(path: str | PathLike[str]) -> Formula:
        """Read what `save` wrote. Nothing in the file is run as code."""
        from surrogates.formulas import storage

        return storage.load(path)

    @cached_property
    def _program(self) -> tuple[np.ndarray, np.ndarray]:
        return chain(self.terms)

    @cached_property
    def _membership(self) -> np.ndarray:
        """(terms, variables): each term's weight, in its variable's column."""
        matrix = np.zeros((len(self.terms), len(self.variables)))
        for i, term in enumerate(self.terms):
            matrix[i, self.variables.index(term.inputs)] = self.weights[i]
        return matrix

    @cached_property
    def _input_nodes(self) -> tuple[np.ndarray, np.ndarray]:
        """The nodes that read an input, and what turns slopes by their origins into the gradient."""
        nodes, _ = self._program
        reading = np.flatnonzero(nodes["op"] == INPUT)
        weights = np.repeat(self.weights, [term.size for term in self.terms])[reading]
        return reading, -weights[:, None] * (nodes["column"][reading, None] == np.arange(len(self.names)))

    def _combine(self, X: np.ndarray, weights: np.ndarray) -> np.ndarray:
        nodes, roots = self._program
        result = np.empty((len(X), *weights.shape[1:]))
        for rows in _blocks(len(X)):
            result[rows] = run(nodes, X[rows])[roots].T @ weights
        return result

    def _response(self, total: np.ndarray) -> np.ndarray:
        total = total + self.intercept
        return np.exp(total) if self.power == 0 else total ** (1 / self.power)


def _blocks(count: int) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, count, _BLOCK)]
