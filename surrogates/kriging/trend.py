"""The polynomial that a process deviates from."""

import numpy as np
from sklearn.preprocessing import PolynomialFeatures

from surrogates.kriging.data import TUNING_ROWS, spread_rows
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
