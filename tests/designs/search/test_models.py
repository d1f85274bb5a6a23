"""The surrogate search on other models than its own."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

import surrogates
from designs import SurrogateSearch, minimize
from designs.search.models import MODELS, SearchModel

BOX = [(-2, 2)] * 2


def valley(x):
    """No quadratic fits it, so the models must do the work. Its least is 0 at (0.7, -0.4)."""
    return np.log1p(4 * (x[0] - 0.7) ** 2 + np.sinh(x[1] + 0.4) ** 2)


class CubicSpline(SearchModel):
    """A whole new model, in the fewest lines."""

    def fit(self, points, values, weights=None):
        self.points = points
        self.values = values
        self.weights = np.linalg.lstsq(self._basis(points), values)[0]

    def add(self, point, value):
        self.fit(np.vstack([self.points, point]), np.append(self.values, value))

    def bounds(self, points, deviations):
        doubt = self.values.std() * cdist(points, self.points).min(axis=1)
        return self._basis(points) @ self.weights + deviations * doubt

    def _basis(self, points):
        return np.c_[cdist(points, self.points) ** 3, points, np.ones(len(points))]


GAUSSIAN = GaussianProcessRegressor(RBF(1.0), alpha=1e-8, optimizer=None, normalize_y=True)


@pytest.mark.parametrize("model", ["kriging", "spline", GAUSSIAN, surrogates.RadialBasis()], ids=str)
def test_another_model_finds_a_constrained_minimum(model, monkeypatch):
    monkeypatch.setitem(MODELS, "spline", CubicSpline)
    method = SurrogateSearch(model=model)
    result = minimize(valley, BOX, constraints=[lambda x: x[0] - 0.5], method=method, budget=36, batch_size=2)
    # A random design comes this near once in 3,000 tries.
    assert result.fun == pytest.approx(np.log1p(4 * 0.2**2), abs=0.02)


def test_the_model_steers_the_search_and_names_it_in_a_store():
    spline = SurrogateSearch(model=CubicSpline)
    histories = [minimize(valley, BOX, method=method, budget=10).history for method in (spline, SurrogateSearch())]
    assert not histories[0].equals(histories[1])
    assert "CubicSpline" in repr(spline)


@pytest.mark.parametrize(("model", "message"), [("krigin", "did you mean 'kriging'"), (surrogates.Kriging, "must be")])
def test_an_unknown_model_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        SurrogateSearch(model=model)
