"""A plain Python function as a problem."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from designs.problems.problem import Array, Constraint, Fidelity, Problem

Function = Callable[[Array], Any]
Constraints = Mapping[str, Function] | Iterable[Constraint | Function] | Constraint | Function


class FunctionProblem(Problem):
    """Minimise `function(x)` within `bounds`.

    Parameters
    ----------
    constraints
        Functions that are at most zero for a feasible design: a list, or a mapping from their names.
    gradient
        A function that gives the gradient, or True if `function` returns the value and the gradient.
    fidelities
        Cheaper models, as ``{name: (function, fraction of the full cost)}``.
    fingerprint
        Identifies the objective and constraints in a store. By default it follows from their code.
    """

    def __init__(
        self,
        function: Function,
        bounds: ArrayLike,
        *,
        groups: Iterable[Iterable[int]] | None = None,
        names: Iterable[str] | None = None,
        constraints: Constraints = (),
        gradient: Function | bool | None = None,
        fidelities: Mapping[str, tuple[Function, float]] | None = None,
        start: ArrayLike | None = None,
        fingerprint: str | None = None,
    ) -> None:
        if not callable(function):
            raise ValueError(f"the objective must be a function or a Problem, not {function!r}")
        fidelities = fidelities or {}
        levels = [Fidelity(name, cost) for name, (_, cost) in fidelities.items()]
        super().__init__(bounds, groups, names, named_constraints(constraints), levels, start)
        self.has_gradient = bool(gradient)
        self._function, self._gradient = function, gradient
        self._cheaper = {name: model for name, (model, _) in fidelities.items()}
        self._fingerprint = fingerprint

    @property
    def fingerprint(self) -> str:
        from designs.studies.fingerprint import fingerprint_of  # Slow to import, and workers never need it.

        functions = [self._function, *self._cheaper.values(), *(c.function for c in self.constraints)]
        return self._fingerprint or fingerprint_of(*functions)

    def evaluate(self, X: Array, fidelity: str | None = None) -> Array:
        function = self._function if fidelity is None else self._cheaper[fidelity]
        returned = [function(x.copy()) for x in X]
        with_gradient = self._gradient is True and fidelity is None
        return np.array([_number(each[0] if with_gradient else each) for each in returned])

    def value_and_gradient(self, x: Array) -> tuple[float, Array]:
        if not self._gradient:
            return super().value_and_gradient(x)
        returned = self._function(x.copy())
        value, gradient = returned if self._gradient is True else (returned, self._gradient(x.copy()))
        return _number(value), np.array(gradient, dtype=float).reshape(x.shape)


def named_constraints(constraints: Constraints) -> list[Constraint]:
    if isinstance(constraints, Mapping):
        named = [Constraint(name, function) for name, function in constraints.items()]
    else:
        listed = constraints if isinstance(constraints, Iterable) else [constraints]
        named = [c if isinstance(c, Constraint) else Constraint(f"g{i}", c) for i, c in enumerate(listed)]
    for constraint in named:
        if not callable(constraint.function):
            raise ValueError(
                f"constraint {constraint.name!r} must be a function that is at most zero for a feasible "
                f"design, not {constraint.function!r}"
            )
    return named


def _number(value: Any) -> float:
    if np.ma.is_masked(value):  # As a plain array it would be zero.
        return np.nan
    array = np.asarray(value)
    if array.size != 1 or not (array.dtype.kind != "c" and hasattr(array.item(), "__float__")):
        raise ValueError(f"the objective must return one real number, not {value!r}")
    return float(array.item())
