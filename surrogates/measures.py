"""The error measures of the paper's tables."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Errors(NamedTuple):
    mse: float
    mean_absolute: float
    largest: float
    overshoot: float  # The largest of prediction − truth, with its sign: what the paper calls L∞.


def error_measures(true: ArrayLike, predicted: ArrayLike) -> Errors:
    if np.shape(true) != np.shape(predicted):
        raise ValueError(f"The true values have shape {np.shape(true)}, the predictions {np.shape(predicted)}.")
    miss = np.asarray(predicted, float) - np.asarray(true, float)
    return Errors(*map(float, (np.mean(miss**2), np.abs(miss).mean(), np.abs(miss).max(), miss.max())))
