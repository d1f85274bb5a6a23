"""scikit-learn's neural network and support vector regression, scaled and regularised to work untuned."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import ParameterGrid
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR

from surrogates.base import Surrogate
from surrogates.folds import cross_validation_error


class _Learner(Surrogate):
    """Scales inputs and response, and picks from `_grid` by cross-validation."""

    def _learner(self) -> Any:
        raise NotImplementedError

    def _grid(self) -> dict[str, Sequence[float]]:
        raise NotImplementedError

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self._mean, self._spread = y.mean(), y.std()
        data = self._inputs(X), (y - self._mean) / (self._spread or 1), weights
        learners = [clone(self._learner()).set_params(**settings) for settings in ParameterGrid(self._grid())]
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            if len(learners) > 1 and len(X) > 2:
                learners.sort(key=lambda learner: cross_validation_error(learner, *data, folds=3))
            self.learner_ = learners[0].fit(*data)

    def _inputs(self, X: np.ndarray) -> np.ndarray:
        """Evenly spread rows get a mean squared length of 1, whatever the number of inputs."""
        return self._scaled(X) * np.sqrt(12 / X.shape[1])

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self._mean + self._spread * self.learner_.predict(self._inputs(X))


class MultilayerPerceptron(_Learner):
    """A network of tanh units, trained by L-BFGS for at most `steps` steps.

    `decay` is the penalty on the squared weights; by default cross-validation chooses it.
    """

    def __init__(
        self,
        layers: tuple[int, ...] = (16, 16),
        decay: float | None = None,
        steps: int = 300,
        random_state: int | None = 0,
    ) -> None:
        self.layers = layers
        self.decay = decay
        self.steps = steps
        self.random_state = random_state

    def _learner(self) -> MLPRegressor:
        return MLPRegressor(
            hidden_layer_sizes=self.layers,
            activation="tanh",
            solver="lbfgs",
            max_iter=self.steps,
            tol=1e-6,
            random_state=self.random_state,
        )

    def _grid(self) -> dict[str, Sequence[float]]:
        return {"alpha": (1e-3, 0.03, 0.5) if self.decay is None else [self.decay]}


class _SeededSVR(SVR):
    """SVR draws a seed that it never uses, by default from NumPy's global generator."""

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.random_state = 0
        return super().fit(X, y, sample_weight)


class SupportVectors(_Learner):
    """Support vector regression with a Gaussian kernel. Cross-validation chooses each setting left as None.

    The settings are scikit-learn's, for scaled data: `epsilon` is in standard deviations of the response.
    """

    def __init__(self, C: float | None = None, gamma: float | None = None, epsilon: float = 0.01) -> None:
        self.C = C
        self.gamma = gamma
        self.epsilon = epsilon

    def _learner(self) -> SVR:
        return _SeededSVR(epsilon=self.epsilon, max_iter=200_000)

    def _grid(self) -> dict[str, Sequence[float]]:
        return {
            "C": (1.0, 10.0, 300.0) if self.C is None else [self.C],
            "gamma": (0.03, 0.15, 0.8, 4.0) if self.gamma is None else [self.gamma],
        }
