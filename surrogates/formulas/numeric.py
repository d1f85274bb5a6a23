"""A formula's numbers and its evaluation, which its exports and its saved form build on."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from surrogates.formulas.expression import Expression
from surrogates.formulas.nodes import concatenate, ranges_of, run, slopes_of
from surrogates.kernels.intervals import enclose
from surrogates.kernels.programs import INPUT
from surrogates.numerics import default_float_errors

_BLOCK = 1024  # Rows evaluated at once, so that memory does not grow with nodes × rows.
_LARGEST_LOG = 700
_SLICES = (8, 128)  # Pieces of each input's range when the sum's limits are sought: coarsely, then finely.


def apply_power(y: np.ndarray, power: float) -> np.ndarray:
    """y ** power, where a power of zero means log y."""
    return np.log(y) if power == 0 else y**power


def undo_power(values: np.ndarray, power: float) -> np.ndarray:
    """The inverse of `apply_power`."""
    return np.exp(values) if power == 0 else values ** (1 / power)


@dataclass(frozen=True, eq=False)
class NumericFormula:
    """The part of `Formula` that needs only NumPy. That class describes the fields."""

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

    @cached_property
    def variables(self) -> tuple[tuple[int, ...], ...]:
        """The columns that each intervening variable reads: every input alone, then the sets that interact."""
        alone = [(column,) for column in range(len(self.names))]
        interacting = {term.inputs for term in self.terms if len(term.inputs) > 1}
        return (*alone, *sorted(interacting))

    def renamed(self, names: Sequence[str], target: str = "y") -> Self:
        """A copy with other names for the inputs and the response.

        Raises a ValueError unless there is a different name for each input.
        """
        if len(set(names)) != len(names) or len(names) != len(self.names):
            raise ValueError(f"The formula needs {len(self.names)} different names, not {list(names)}.")
        return replace(self, names=tuple(names), target=target)

    def rows(self, X: ArrayLike) -> np.ndarray:
        """X as a float array (rows, inputs). A DataFrame's columns are picked by name.

        Raises a ValueError for a missing column, a wrong shape, or a value that is not finite.
        """
        rows = np.asarray(X if isinstance(X, np.ndarray) else self._picked_by_name(X), float)
        if rows.ndim != 2 or rows.shape[1] != len(self.names):
            raise ValueError(f"X must have the shape (rows, {len(self.names)}), not {rows.shape}.")
        if not np.isfinite(rows).all():
            row, column = np.argwhere(~np.isfinite(rows))[0]
            raise ValueError(f"X holds {rows[row, column]} in row {row}, column {self.names[column]!r}.")
        return rows

    @np.errstate(all="ignore")
    def predict(self, X: ArrayLike) -> np.ndarray:
        """Evaluate the formula.

        Parameters
        ----------
        X : array or DataFrame (rows, inputs)
            In raw units. A DataFrame's columns are picked by name.

        Returns
        -------
        ndarray (rows,)

        Warns
        -----
        RuntimeWarning
            If the formula is undefined at a row outside `bounds`. The nearest point inside is then used.
        """
        X = self.rows(X)
        y = self._response(self._combine(X, self.weights))
        undefined = ~np.isfinite(y)
        if undefined.any():
            warnings.warn(
                f"The formula is undefined at row {undefined.argmax()} ({undefined.sum()} in all), outside "
                "its bounds: the nearest point inside was used. Fit with `bounds` that hold these rows.",
                RuntimeWarning,
                stacklevel=3,
            )
            nearest = X[undefined].clip(*self.bounds.T)
            y[undefined] = self._response(self._combine(nearest, self.weights))
        return y

    @default_float_errors
    def value_and_gradient(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Evaluate the formula and its exact derivatives.

        Parameters
        ----------
        X : array or DataFrame (rows, inputs)

        Returns
        -------
        values : ndarray (rows,)
        gradient : ndarray (rows, inputs)
            In the response's units over each input's.
        """
        X = self.rows(X)
        total = np.empty(len(X))
        gradient = np.empty(X.shape)
        for rows in _blocks(len(X)):
            results = run(self._nodes, X[rows])
            total[rows] = self.weights @ results[self._roots]
            gradient[rows] = slopes_of(self._nodes, results)[self._input_nodes].T @ self._origins_to_inputs
        y = self._response(total)
        if self.power == 0:
            gradient *= y[:, None]
        elif self.power != 1:
            gradient *= (total[:, None] + self.intercept) ** (1 / self.power - 1) / self.power
        return y, gradient

    @default_float_errors
    def transform(self, X: ArrayLike) -> np.ndarray:
        """The intervening variables at X (rows, inputs), as (rows, variables).

        Each is the weighted sum of the terms that read one entry of `variables`.
        """
        return self._combine(self.rows(X), self._weights_by_variable)

    def outside(self, X: ArrayLike) -> np.ndarray:
        """Whether each row of X (rows, inputs) lies outside the box that the training data spanned."""
        X = self.rows(X)
        low, high = self.training_box.T
        return np.any((low > X) | (high < X), axis=1)

    @default_float_errors
    def is_finite(self) -> bool:
        """Whether interval arithmetic proves the whole formula finite throughout `bounds`."""
        if ranges_of(self._nodes, self.bounds) is None:
            return False
        if self.power > 0 and (1 / self.power).is_integer():  # Then any sum can be turned back into y.
            return True
        return any(self._can_undo_power(slices) for slices in _SLICES)

    def _picked_by_name(self, X: ArrayLike) -> ArrayLike:
        """The inputs' columns of a data frame that names them. Anything else is left as it is."""
        labels = set(getattr(X, "columns", ()))  # Any kind of data frame, without importing its library.
        missing = [name for name in self.names if name not in labels]
        if not missing:
            return X[list(self.names)]  # type: ignore[index, call-overload]
        if len(missing) < len(self.names):
            raise ValueError(f"X lacks the columns {missing}.")
        return X

    def _can_undo_power(self, slices: int) -> bool:
        low, high = self._limits(slices)
        return high < _LARGEST_LOG if self.power == 0 else low > 0

    def _limits(self, slices: int) -> tuple[float, float]:
        """Limits on the sum. Terms of one input often cancel, so they are enclosed slice by slice."""
        edges = np.linspace(self.bounds[:, 0], self.bounds[:, 1], slices + 1)
        boxes = np.stack([edges[:-1], edges[1:]], axis=2)
        in_slices = np.array([self._term_ranges(box) for box in boxes])
        reads_one = np.array([len(term.inputs) == 1 for term in self.terms], bool)
        ranges = np.where(reads_one[:, None], in_slices, self._term_ranges(self.bounds))  # (slices, terms, 2)

        weighted = ranges * self.weights[:, None]
        belongs = self._weights_by_variable != 0
        low = weighted.min(axis=2) @ belongs  # (slices, variables)
        high = weighted.max(axis=2) @ belongs
        return self.intercept + low.min(axis=0).sum(), self.intercept + high.max(axis=0).sum()

    def _term_ranges(self, box: np.ndarray) -> np.ndarray:
        """(terms, 2), with NaN where nothing can be proved."""
        ranges = np.full((len(self._nodes), 2), np.nan)
        enclose(self._nodes, box.copy(), ranges)
        return ranges[self._roots]

    @cached_property
    def _nodes(self) -> np.ndarray:
        """All the terms as one program."""
        return concatenate(term.nodes for term in self.terms)

    @cached_property
    def _roots(self) -> np.ndarray:
        """The node that gives each term's value."""
        return np.cumsum([term.size for term in self.terms], dtype=int) - 1

    @cached_property
    def _weights_by_variable(self) -> np.ndarray:
        """(terms, variables): each term's weight, in its variable's column."""
        matrix = np.zeros((len(self.terms), len(self.variables)))
        for index, term in enumerate(self.terms):
            matrix[index, self.variables.index(term.inputs)] = self.weights[index]
        return matrix

    @cached_property
    def _input_nodes(self) -> np.ndarray:
        return np.flatnonzero(self._nodes["op"] == INPUT)

    @cached_property
    def _origins_to_inputs(self) -> np.ndarray:
        """(input nodes, inputs): turns slopes by the nodes' origins into the sum's gradient, of opposite sign."""
        weights = np.repeat(self.weights, [term.size for term in self.terms])[self._input_nodes]
        reads = self._nodes["column"][self._input_nodes, None] == np.arange(len(self.names))
        return -weights[:, None] * reads

    def _combine(self, X: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The terms' values times `weights`, which are (terms,) or (terms, columns)."""
        combined = np.empty((len(X), *weights.shape[1:]))
        for rows in _blocks(len(X)):
            combined[rows] = run(self._nodes, X[rows])[self._roots].T @ weights
        return combined

    def _response(self, total: np.ndarray) -> np.ndarray:
        return undo_power(total + self.intercept, self.power)


def _blocks(count: int) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, count, _BLOCK)]
