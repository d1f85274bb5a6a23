"""What an optimiser sees of a design problem."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from designs.problems.space import Array as Array
from designs.problems.space import DesignSpace, Interval

HISTORY_COLUMNS = ("stage", "fidelity", "cost", "value", "feasible", "error")


@dataclass(frozen=True)
class Constraint:
    """A design is feasible where `function(x)`, a number or an array, is nowhere above zero.

    `gradient(x)` has one row for each of those numbers. A `cheap` constraint may be called freely,
    so that a search need not model it.
    """

    name: str
    function: Callable[[Array], Any]
    gradient: Callable[[Array], Any] | None = None
    cheap: bool = False

    def __call__(self, x: Array) -> float:
        level = np.max(self.function(x))
        if isinstance(level, np.bool_):  # True would count as 1, and so as broken.
            raise ValueError(f"constraint {self.name!r} must return a number, at most zero if met, not {level}")
        return float(level)


@dataclass(frozen=True)
class Fidelity:
    """A cheaper model of the objective. `cost` is the fraction of a full evaluation that it counts for."""

    name: str
    cost: float

    def __post_init__(self) -> None:
        if not 0 < self.cost <= 1:
            raise ValueError(f"the cost of fidelity {self.name!r} must lie in (0, 1], not {self.cost}")


class Problem(ABC):
    """An objective to minimise over a box. Subclasses give `evaluate` and `fingerprint`."""

    has_gradient: bool = False
    #: True if `evaluate` gains from batches and every method may be called from several threads.
    vectorised: bool = False
    #: What one evaluation takes from the budget, such as the number of samples of a robust objective.
    cost: int = 1
    #: The fingerprint of the constraints that `minimize` added to this problem.
    amendments: str = ""
    #: What default budgets are divided by, where the problem can tell how costly it is.
    effort: float | None = None

    def __init__(
        self,
        bounds: ArrayLike,
        groups: Iterable[Iterable[int]] | None = None,
        names: Iterable[str] | None = None,
        constraints: Iterable[Constraint] = (),
        fidelities: Iterable[Fidelity] = (),
        start: ArrayLike | None = None,
    ) -> None:
        self.bounds = _pairs(bounds)
        size = len(self.bounds)
        self.names = tuple(f"x{i}" for i in range(size)) if names is None else tuple(names)
        self.groups = None if groups is None else [_indices(group, size) for group in groups]
        self.constraints = tuple(constraints)
        self.fidelities = tuple(sorted(fidelities, key=lambda fidelity: fidelity.cost))
        self.start = None if start is None else np.array(start, dtype=float)

        if len(self.names) != size:
            raise ValueError(f"there are {len(self.names)} names for {size} variables")
        for name, (low, high) in zip(self.names, self.bounds.tolist(), strict=True):
            if not np.isfinite(high - low):
                raise ValueError(f"the bounds of {name} must be finite, not [{low}, {high}]")
            if low >= high:
                fault = "reversed" if low > high else "equal"
                raise ValueError(f"the bounds of {name} are {fault}: {low} is not below {high}")
        self.space = DesignSpace(Interval(low, high) for low, high in self.bounds.tolist())
        if self.start is not None and self.start.shape != (size,):
            raise ValueError(f"the start must have {size} values, not shape {self.start.shape}")
        _require_distinct([*HISTORY_COLUMNS, *self.names, *(c.name for c in self.constraints)])
        _require_distinct(["full", *(fidelity.name for fidelity in self.fidelities)])

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Identifies the model in a store: the same in every process, and different for another model."""

    @abstractmethod
    def evaluate(self, X: Array, fidelity: str | None = None) -> Array:
        """The objective of each row, whatever the other rows are. A failure raises or gives NaN."""

    def __call__(self, x: ArrayLike) -> Any:
        """The objective of one design, or of each row of an array."""
        designs = np.asarray(x, dtype=float)
        if designs.ndim not in (1, 2) or designs.shape[-1] != len(self.bounds):
            raise ValueError(f"a design has {len(self.bounds)} values; got shape {designs.shape}")
        values = self.evaluate(np.atleast_2d(designs))
        return float(values[0]) if designs.ndim == 1 else values

    @property
    def nominal(self) -> "Problem":
        """The problem of the design as drawn: this one, unless it is a statistic of another."""
        return self

    def value_and_gradient(self, x: Array) -> tuple[float, Array]:
        raise ValueError("this problem has no gradient")

    def frozen_at(self, x: Array) -> "Problem":
        """This problem with its discretisation held as it is at `x`, for a local search."""
        return self

    def check(self, x: Array, executor: Any = None) -> dict[str, Any]:
        """Checks of the final design. They are made after the search and outside its budget."""
        return {}

    def abandon(self) -> None:  # noqa: B027  Most problems have nothing to stop.
        """Stop the evaluations that other threads are running, since the study is over."""

    def cost_of(self, fidelity: str | None) -> float:
        fractions = {None: 1.0} | {level.name: level.cost for level in self.fidelities}
        if fidelity not in fractions:
            raise ValueError(f"unknown fidelity {fidelity!r}; the problem has {list(fractions)[1:]}")
        return self.cost * fractions[fidelity]


def _pairs(bounds: ArrayLike) -> Array:
    message = "bounds must be one (low, high) pair of numbers for each variable"
    try:
        pairs = np.array(bounds, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(message) from error
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not len(pairs):
        raise ValueError(f"{message}; got shape {pairs.shape}")
    pairs.flags.writeable = False
    return pairs


def _indices(group: Iterable[int], size: int) -> list[int]:
    indices = list(group) if isinstance(group, Iterable) else []
    if not indices or not all(isinstance(i, int | np.integer) and 0 <= i < size for i in indices):
        raise ValueError(f"each of the groups must list variable indices from 0 to {size - 1}; got {group}")
    return [int(i) for i in indices]


def _require_distinct(names: Sequence[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(f"the name {name!r} is already in use; choose another")
        seen.add(name)
