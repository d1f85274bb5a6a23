"""How a search calls a constraint, telling a design that has no answer from a broken gradient."""

from collections.abc import Iterable

import numpy as np

from designs.problems.parts import Constraint
from designs.problems.space import Array
from truss.errors import ModelError

#: These blame the design. Any other error of a gradient, where the value works, is a fault in its code.
ERRORS_OF_THE_DESIGN = (ModelError, np.linalg.LinAlgError, FloatingPointError)


class Unevaluable(Exception):
    """The problem has no finite answer at this design. If an error was the cause, this is raised from it."""


def parts_of(constraint: Constraint, x: Array) -> Array:
    """The constraint's numbers at `x`, as a new flat array. Its own errors pass through."""
    return np.ravel(constraint.function(x))


def finite_parts(constraint: Constraint, x: Array) -> Array:
    """As `parts_of`, but raises `Unevaluable` for an error or a number that is not finite."""
    try:
        parts = parts_of(constraint, x)
    except (Exception, SystemExit) as error:
        raise Unevaluable from error
    if not np.isfinite(parts).all():
        raise Unevaluable(f"constraint {constraint.name!r} is not finite")
    return parts


def finite_gradient(constraint: Constraint, x: Array) -> Array:
    """The constraint's own gradient at `x`, as a new array of (parts, variables).

    Raises `Unevaluable` if the design is to blame, and otherwise the gradient's own error.
    """
    assert constraint.gradient is not None
    try:
        gradient = np.asarray(constraint.gradient(x))
    except (*ERRORS_OF_THE_DESIGN, Unevaluable) as error:
        raise Unevaluable from error
    except (Exception, SystemExit):
        finite_parts(constraint, x)  # If this fails too, the gradient is not at fault.
        raise
    size = len(x)
    if size > 1 and gradient.shape[-1:] != (size,) and gradient.shape != (size, 1):
        raise misshapen_gradient(constraint, gradient, size)
    if not np.isfinite(gradient).all():
        raise Unevaluable(f"the gradient of constraint {constraint.name!r} is not finite")
    return gradient.reshape(-1, size)


def misshapen_gradient(constraint: Constraint, gradient: Array, variables: int) -> ValueError:
    """The error for a gradient that does not match its constraint."""
    return ValueError(
        f"the gradient of constraint {constraint.name!r} must have one row of {variables} values "
        f"for each number that the constraint returns, not shape {gradient.shape}"
    )


def admits(constraints: Iterable[Constraint], x: Array) -> bool:
    """Whether every constraint has a value at `x`, and is met."""
    try:
        return all((finite_parts(constraint, x) <= 0).all() for constraint in constraints)
    except Unevaluable:
        return False
