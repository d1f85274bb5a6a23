"""A family of monotone transforms of the response, whose likelihoods can be compared."""

from dataclasses import dataclass

import numpy as np
from scipy.special import exprel

_REACH = 0.3  # How far past the data, in their range, the inverse follows the curve before going straight.


@dataclass(frozen=True)
class Response:
    """y → (exp(power · level) − 1) / power.

    If y has one sign, its level is log(y / geometric mean), and this is Box and Cox's family: a power of 1
    changes nothing, 0 is the logarithm and −1 the reciprocal. Otherwise its level is y standardised, and a
    power of 0 changes nothing; that suits decibels. The levels sum to zero, so every member has the same
    Jacobian.
    """

    levels: np.ndarray
    one_sign: bool
    offset: float
    unit: float

    @classmethod
    def of(cls, y: np.ndarray) -> "Response":
        # Past this ratio, a response is one that touches zero rather than one that spans decades.
        if ((y > 0).all() or (y < 0).all()) and abs(y).min() > 1e-14 * abs(y).max():
            unit = np.sign(y[0]) * np.exp(np.log(abs(y)).mean())
            return cls(np.log(y / unit), True, 0.0, unit)
        unit = y.std() or 1.0
        return cls((y - y.mean()) / unit, False, y.mean(), unit)

    @property
    def neutral(self) -> float:
        """The power that changes nothing."""
        return float(self.one_sign)

    def transformed(self, power: float) -> np.ndarray:
        return _curve(self.levels, power)

    def by_power(self, power: float) -> np.ndarray:
        return (self.transformed(power + 1e-5) - self.transformed(power - 1e-5)) / 2e-5

    def restore(self, values: np.ndarray, power: float) -> tuple[np.ndarray, np.ndarray]:
        """The responses that transform to `values`, and their derivatives by those."""
        if power == self.neutral:
            return self.offset + self.unit * (values + self.neutral), np.full(len(values), self.unit)
        margin = _REACH * np.ptp(self.levels)
        ends = np.array([self.levels.min() - margin, self.levels.max() + margin])
        inside = np.clip(values, *_curve(ends, power))
        levels = np.log1p(np.maximum(power * inside, 1e-15 - 1)) / power if power else inside
        y = np.exp(levels) if self.one_sign else levels
        slope = np.exp((self.neutral - power) * levels)
        return self.offset + self.unit * (y + slope * (values - inside)), self.unit * slope

    def describe(self, power: float) -> str:
        if power == self.neutral:
            return "y"
        if not self.one_sign:
            return f"exp({power / self.unit:.3g}*y)"
        y = "y" if self.unit > 0 else "(-y)"
        return f"{y}**{power:.3g}" if power else f"log({y})"


def _curve(levels: np.ndarray, power: float) -> np.ndarray:
    return levels * exprel(power * levels)
