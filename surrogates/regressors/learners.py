"""scikit-learn's neural network and support vector regression, scaled and regularised to work untuned."""

import warnings
from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import ParameterGrid
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR

from surrogates.base import Surrogate
from surrogates.regressors.folds import cross_validation_error

_FOLDS = 3


class _Learner(Surrogate):
    """Scales inputs and response, and picks from `_grid` by cross-validation."""

    def _learner(self) -> BaseEstimator:
        """The scikit-learn regressor, with the settings that are not searched."""
        raise NotImplementedError

    def _grid(self) -> dict[str, Sequence[float]]:
        """The values to try for each of its other settings."""
        raise NotImplementedError

    def _fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self._mean = y.mean()
        self._spread = y.std()
        inputs = self._inputs(X)
        response = (y - self._mean) / (self._spread or 1)
        learners = [clone(self._learner()).set_params(**settings) for settings in ParameterGrid(self._grid())]
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            if len(learners) > 1 and len(X) >= _FOLDS:
                learners.sort(key=lambda learner: cross_validation_error(learner, inputs, response, weights, _FOLDS))
            self.learner_ = learners[0].fit(inputs, response, weights)

    def _inputs(self, X: np.ndarray) -> np.ndarray:
        """Evenly spread rows get a mean squared length of 1, whatever the number of inputs."""
        return self._scaled(X) * np.sqrt(12 / X.shape[1])

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self._mean + self._spread * self.learner_.predict(self._inputs(X))


class MultilayerPerceptron(_Learner):
    """A network of tanh units, trained by L-BFGS on scaled inputs and response.

    Parameters
    ----------
    layers : tuple of int
        The number of units in each hidden layer.
    decay : float, optional
        The penalty on the squared weights. By default cross-validation chooses it.
    steps : int
        The most steps of training.
    random_state : int, optional
        The seed of the first weights.

    Attributes
    ----------
    learner_ : sklearn.neural_network.MLPRegressor
        The network, which works on the scaled data.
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
    """Support vector regression with a Gaussian kernel, on scaled inputs and response.

    Parameters
    ----------
    C : float, optional
        The weight of the errors against smoothness. By default cross-validation chooses it.
    gamma : float, optional
        How fast the kernel falls with the squared distance. By default cross-validation chooses it.
    epsilon : float
        The error that costs nothing, in standard deviations of the response.

    Attributes
    ----------
    learner_ : sklearn.svm.SVR
        The machine, which works on the scaled data.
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
