"""What a regressor may offer beyond `fit` and `predict`.

A regressor declares a capability by inheriting from its class, and a caller asks with `isinstance`.
"""

import inspect
from abc import ABC, abstractmethod
from typing import Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

Prediction = np.ndarray | tuple[np.ndarray, np.ndarray]
"""The predicted values, alone or with the standard deviation or covariance of their errors."""

State = TypeVar("State")


class PredictsStd(ABC):
    """A regressor that gives error bars.

    As in scikit-learn, a class whose `predict` names `return_std` counts as one without inheriting from this.
    """

    @abstractmethod
    def predict(self, X: ArrayLike, return_std: bool = False) -> Prediction:
        """The predictions (rows,) and, with `return_std`, the standard deviations of their errors (rows,)."""

    @classmethod
    def __subclasshook__(cls, other: type) -> bool:
        predict = getattr(other, "predict", None)
        if cls is PredictsStd and callable(predict) and "return_std" in inspect.signature(predict).parameters:
            return True
        return NotImplemented


class EstimatesNoise:
    """A regressor that tells the noise in its data from the function beneath.

    Attributes
    ----------
    noise_std_ : float
        After `fit`: the standard deviation of the noise in a row of average weight, in the response's units.
    """

    noise_std_: float


class Refittable(ABC):
    """A regressor that is much quicker to fit while its hyperparameters are held."""

    @abstractmethod
    def refit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, *, tune: bool = False) -> Self:
        """Fit to other data with the present hyperparameters or, with `tune`, search on from them.

        A regressor that has not been fitted yet is fitted as by `fit`.
        """


class Saveable(ABC, Generic[State]):
    """A regressor that `surrogates.save` can write. Its class also needs a line in `surrogates.saving.models`.

    Attributes
    ----------
    STATE : type
        A dataclass of numbers, texts, arrays, tuples, expressions, fitted `Saveable` models and other such
        dataclasses. Its fields' names are part of the saved form, and a file is checked against their types.
    """

    STATE: type[State]

    @abstractmethod
    def saved_state(self) -> State:
        """What the fit has found, without whatever is large and quick to compute again."""

    @abstractmethod
    def restore(self, state: State) -> None:
        """Become the fitted model that gave `state`. Raises a ValueError if its parts disagree."""
