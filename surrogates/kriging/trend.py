"""The polynomial that a process deviates from."""

from dataclasses import replace

import numpy as np
from sklearn.preprocessing import PolynomialFeatures

from surrogates.kriging.data import TUNING_ROWS, ProcessData, spread_rows
from surrogates.numerics import TINY
from surrogates.options import check_choice

_DEGREES = {"constant": 0, "linear": 1, "quadratic": 2}
_INDEPENDENCE = 1e-6  # The least singular value of a direction that is kept, over the largest.


class PolynomialTrend:
    """Those combinations of a polynomial's terms that the points `U` tell apart.

    A plan of two levels cannot show a square, for example. Raises ValueError if the points are too few.
    """

    def __init__(self, kind: str, U: np.ndarray) -> None:
        check_choice("trend", kind, _DEGREES)
        self._is_constant = kind == "constant"
        if self._is_constant:
            return
        self._monomials = PolynomialFeatures(_DEGREES[kind]).fit(U)
        terms = self._monomials.transform(U[spread_rows(len(U), TUNING_ROWS)])
        _, sizes, directions = np.linalg.svd(terms, full_matrices=False)
        independent = sizes > _INDEPENDENCE * sizes[0]
        if independent.sum() >= len(terms):
            raise ValueError(f"a {kind} trend needs more rows than its {terms.shape[1]} terms")
        self._directions = (directions.T / np.maximum(sizes, TINY))[:, independent]

    def terms(self, U: np.ndarray) -> np.ndarray | None:
        """The terms' values (rows, terms), or None for a constant, as `GaussianProcess` takes them."""
        if self._is_constant:
            return None
        return self._monomials.transform(U) @ self._directions

    def added_to(self, data: ProcessData) -> ProcessData:
        """The data with this trend's terms, and with their derivatives where the data have slopes."""
        slopes = data.slopes
        if slopes is not None and not self._is_constant:
            # A central difference is exact up to squares, however long its step.
            inputs = data.U.shape[1]
            ahead = self._monomials.transform((slopes.U[:, None] + slopes.directions).reshape(-1, inputs))
            behind = self._monomials.transform((slopes.U[:, None] - slopes.directions).reshape(-1, inputs))
            derivatives = (ahead - behind) / 2 @ self._directions
            slopes = replace(slopes, trend=derivatives.reshape(*slopes.values.shape, -1))
        return replace(data, trend=self.terms(data.U), slopes=slopes)
