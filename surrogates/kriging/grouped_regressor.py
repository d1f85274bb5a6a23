"""The surrogate search's kriging, as a scikit-learn regressor."""

from collections.abc import Iterable
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from surrogates.base import Surrogate
from surrogates.capabilities import Prediction, PredictsStd
from surrogates.kriging.grouped import Groups
from surrogates.kriging.grouped_tuning import PriorTuner
from surrogates.kriging.incremental import IncrementalProcess
from surrogates.kriging.repeats import group_repeats
from surrogates.numerics import blocks, default_float_errors
from surrogates.validation import check_dense_rows, prediction_data


class GroupedKriging(Surrogate, PredictsStd):
    """Kriging whose covariance is a sum of terms: one for each input, one for each group, and one for all inputs.

    It suits many inputs that act alone or in small groups. High values are compressed as far as the likelihood
    favours, so it is most accurate where the response is low. Weights only average the rows at one point.

    Parameters
    ----------
    groups : list of lists of int, optional
        The indices of inputs that interact, such as ``[[0, 1, 2], [2, 3]]``.

    Raises
    ------
    ValueError
        From `fit`, for a group that names no input, or for more than 10,000 distinct rows.
    """

    def __init__(self, groups: Groups | None = None) -> None:
        self.groups = groups

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        check_dense_rows(len(X))
        self._check_groups(X.shape[1])
        points = self._scaled(X)
        repeats = group_repeats(points)
        if repeats is not None:
            points = points[repeats.first]
            y = repeats.means(y, weights)
        prior = PriorTuner(X.shape[1], self.groups).choose(points, y)
        self._process = IncrementalProcess(points, y, prior)
        self._rows = len(y)

    @default_float_errors
    def predict(self, X: ArrayLike, return_std: bool = False) -> Prediction:
        """Predict the response.

        Parameters
        ----------
        X : array or DataFrame (rows, inputs)
            With the columns and units of the training data.
        return_std : bool
            Whether to give error bars too.

        Returns
        -------
        ndarray (rows,), or two of them
            The median prediction, and half the width of the band of one standard deviation either side.
        """
        points = self._scaled(prediction_data(self, X))
        median = self._quantile(points, deviations=0)
        if not return_std:
            return median
        return median, (self._quantile(points, deviations=1) - self._quantile(points, deviations=-1)) / 2

    def _quantile(self, points: np.ndarray, deviations: float) -> np.ndarray:
        compressed = [self._process.bounds(block, deviations) for block in blocks(points, self._rows)]
        return self._process.expand(np.concatenate(compressed))

    def _check_groups(self, inputs: int) -> None:
        for group in self.groups or ():
            indices = list(group) if isinstance(group, Iterable) else []
            if not indices or not all(isinstance(index, Integral) and 0 <= int(index) < inputs for index in indices):
                raise ValueError(f"each of the groups must list inputs from 0 to {inputs - 1}, not {group!r}")
