"""How a user's function is called: on a copy of the design, and for a copy of its numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

from designs.problems.space import Array

Function = Callable[[Array], ArrayLike]


@dataclass(frozen=True)
class Isolated:
    """`function`, sharing no array with its caller. `role` names it in errors, as "constraint 'mass'"."""

    function: Function
    role: str

    def __call__(self, x: ArrayLike) -> Array:
        """The function's numbers at the design `x`, in the shape that it gave them."""
        return real_numbers(self.function(np.array(x, dtype=float)), self.role)


def isolated(function: Function, role: str) -> Isolated:
    """`function` as an `Isolated`. Raises ValueError if it is not a function."""
    if isinstance(function, Isolated):
        return function
    if not callable(function):
        raise ValueError(f"{role} must be a function of the design, not {function!r}")
    return Isolated(function, role)


def real_numbers(returned: object, role: str) -> Array:
    """A new array of what a function returned, with NaN where it is masked."""
    numbers = np.asarray(returned)
    if numbers.dtype.kind == "b":  # True would count as 1, and so as a broken constraint.
        raise ValueError(f"{role} must return a number, not {returned}")
    if not _is_real(numbers):
        raise ValueError(f"{role} must return real numbers, not {returned!r}")
    if isinstance(returned, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(returned), np.nan, numbers.astype(float))
    return numbers.astype(float)


def one_number(returned: object, role: str = "the objective") -> float:
    """What a function returned as a float, or NaN if it is masked."""
    if np.ma.is_masked(returned):  # As a plain array it would be zero.
        return np.nan
    number = np.asarray(returned)
    if number.size != 1 or not _is_real(number):
        raise ValueError(f"{role} must return one real number, not {returned!r}")
    return float(number.item())


def _is_real(numbers: np.ndarray) -> bool:
    if numbers.dtype.kind == "O":  # Such as fractions and decimals.
        return all(isinstance(number, SupportsFloat) for number in numbers.flat)
    return numbers.dtype.kind in "biuf"
