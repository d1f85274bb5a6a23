"""More rows for a formula's search, from kriging that has learnt the gradients.

The search scores its many candidates on values alone. Kriging turns what the gradients say into values.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from surrogates.kriging.ordinary import Kriging
from surrogates.numerics import to_unit_box
from surrogates.sample import Sample

MOST_TAUGHT_ROWS = 1000
"""With more rows than this, the values alone are enough to find the terms."""

_ROWS_AN_EQUATION = 1.5
_ADDED_ROWS = (100, 500)  # The fewest and the most.
_STEP = 0.7  # How far a new row lies from a real one, over that one's distance from its nearest neighbour.


class Lesson(NamedTuple):
    """The real rows and many around them, with kriging's predictions; and kriging's own leave-one-out error."""

    sample: Sample
    mse: float


def lesson_from(sample: Sample, rng: np.random.Generator) -> Lesson:
    """Kriging of y, or of log y where that predicts better. The sample must have gradients."""
    X = np.vstack([sample.X, _around(sample, rng)])
    gradients = np.asarray(sample.gradients)
    model = Kriging().fit(sample.X, sample.y, sample.weights, gradients)
    mse = sample.weights @ model.left_out_errors_**2
    y = np.asarray(model.predict(X))
    usable = np.ones(len(X), bool)
    if sample.y.min() > 0:
        model.fit(sample.X, np.log(sample.y), sample.weights, gradients / sample.y[:, None])
        with np.errstate(over="ignore"):
            mse_by_log = sample.weights @ (sample.y * np.expm1(-model.left_out_errors_)) ** 2
            if mse_by_log < mse:
                mse = mse_by_log
                y = np.exp(model.predict(X))
        usable = (y > 0) & np.isfinite(y)  # Then every transform of the real rows suits these too.
    weights = usable / usable.sum()
    return Lesson(Sample.of(X, y, weights, sample.bounds), float(mse))


def _around(sample: Sample, rng: np.random.Generator) -> np.ndarray:
    """Points within the box, each a random step from a real row."""
    count = int(np.clip(_ROWS_AN_EQUATION * len(sample.y) * (1 + len(sample.varying)), *_ADDED_ROWS))
    points = np.unique(to_unit_box(sample.X, sample.box), axis=0)
    distances, _ = KDTree(points).query(points, k=[2])
    origins = rng.permutation(np.arange(max(count, len(points))) % len(points))[:count]
    steps = _STEP * distances[origins] * rng.normal(size=(count, points.shape[1])) / np.sqrt(len(sample.varying))
    low, high = sample.box.T
    return (sample.box.mean(axis=1) + (points[origins] + steps) * (high - low)).clip(low, high)
