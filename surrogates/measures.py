"""The error measures of the paper's tables."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from surrogates.numerics import default_float_errors


class ErrorMeasures(NamedTuple):
    """How far predictions lie from the truth, in the response's units.

    Attributes
    ----------
    mse : float
        The mean squared error.
    mean_absolute, largest : float
        The mean and the largest size of the errors.
    overshoot : float
        The largest of prediction − truth, with its sign: what the paper calls L∞.
    """

    mse: float
    mean_absolute: float
    largest: float
    overshoot: float


@default_float_errors
def error_measures(true: ArrayLike, predicted: ArrayLike) -> ErrorMeasures:
    """Compare predictions with the true values.

    Parameters
    ----------
    true, predicted : array
        Of the same shape; a ValueError is raised otherwise.

    Returns
    -------
    ErrorMeasures
        A named tuple of `mse`, `mean_absolute`, `largest` and `overshoot`.
    """
    if np.shape(true) != np.shape(predicted):
        raise ValueError(f"The true values have shape {np.shape(true)}, the predictions {np.shape(predicted)}.")
    miss = np.asarray(predicted, float) - np.asarray(true, float)
    return ErrorMeasures(
        mse=float(np.mean(miss**2)),
        mean_absolute=float(np.abs(miss).mean()),
        largest=float(np.abs(miss).max()),
        overshoot=float(miss.max()),
    )
