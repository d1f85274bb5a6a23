"""A family of monotone transforms of the response, whose likelihoods can be compared."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import exprel

_REACH = 0.3  # How far past the data, in their range, the inverse follows the curve before going straight.
_TOUCHES_ZERO = 1e-14  # Below this ratio of least to greatest, a response touches zero rather than spans decades.
_POWER_STEP = 1e-5


class Restored(NamedTuple):
    """Responses in their own units, and their derivatives by the transformed ones."""

    y: np.ndarray
    slope: np.ndarray


@dataclass(frozen=True)
class ResponseTransform:
    """y → (exp(power · level) − 1) / power.

    If y has one sign, its level is log(y / geometric mean), and this is Box and Cox's family: a power of 1
    changes nothing, 0 is the logarithm and −1 the reciprocal. Otherwise its level is y standardised, and a
    power of 0 changes nothing; that suits decibels. The levels sum to zero, so every member has the same
    Jacobian.
    """

    levels: np.ndarray  # Of the training rows.
    one_sign: bool
    offset: float
    unit: float

    @classmethod
    def of(cls, y: np.ndarray) -> ResponseTransform:
        """The family that suits these responses."""
        same_sign = (y > 0).all() or (y < 0).all()
        if same_sign and abs(y).min() > _TOUCHES_ZERO * abs(y).max():
            unit = np.sign(y[0]) * np.exp(np.log(abs(y)).mean())
            return cls(np.log(y / unit), one_sign=True, offset=0.0, unit=unit)
        unit = y.std() or 1.0
        return cls((y - y.mean()) / unit, one_sign=False, offset=y.mean(), unit=unit)

    @property
    def neutral(self) -> float:
        """The power that changes nothing."""
        return 1.0 if self.one_sign else 0.0

    def transformed(self, power: float) -> np.ndarray:
        """The training rows' responses, transformed."""
        return _curve(self.levels, power)

    def by_power(self, power: float) -> np.ndarray:
        """The derivative of `transformed` by the power."""
        return (self.transformed(power + _POWER_STEP) - self.transformed(power - _POWER_STEP)) / (2 * _POWER_STEP)

    def stretch(self, power: float) -> np.ndarray:
        """How much the transform magnifies a small change in each training row's response, taken in `unit`s."""
        return np.exp((power - self.neutral) * self.levels)

    def restore(self, values: np.ndarray, power: float) -> Restored:
        """The responses that transform to `values`. Far past the data they follow a tangent, and stay finite."""
        if power == self.neutral:
            return Restored(self.offset + self.unit * (values + self.neutral), np.full(len(values), self.unit))
        margin = _REACH * np.ptp(self.levels)
        ends = np.array([self.levels.min() - margin, self.levels.max() + margin])
        inside = np.clip(values, *_curve(ends, power))
        levels = _inverse_curve(inside, power)
        on_curve = np.exp(levels) if self.one_sign else levels
        slope = np.exp((self.neutral - power) * levels)
        return Restored(self.offset + self.unit * (on_curve + slope * (values - inside)), self.unit * slope)

    def describe(self, power: float) -> str:
        """The transform as text, such as ``log(y)``, without its scale and offset."""
        if power == self.neutral:
            return "y"
        if not self.one_sign:
            return f"exp({power / self.unit:.3g}*y)"
        y = "y" if self.unit > 0 else "(-y)"
        return f"{y}**{power:.3g}" if power else f"log({y})"


def _curve(levels: np.ndarray, power: float) -> np.ndarray:
    return levels * exprel(power * levels)


def _inverse_curve(values: np.ndarray, power: float) -> np.ndarray:
    if power == 0:
        return values
    just_above_minus_one = 1e-15 - 1
    return np.log1p(np.maximum(power * values, just_above_minus_one)) / power
