"""How far a design is from those that a model has seen, as kriging measures it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surrogates.kriging.data import ProcessData
from surrogates.kriging.hyperparameters import Hyperparameters, condition
from surrogates.kriging.process import GaussianProcess
from surrogates.numerics import TINY

# One metric suits no frequency exactly, so true errors vary less from design to design than it expects.
_TEMPERING = 0.5


@dataclass(frozen=True)
class Remoteness:
    """What the variance of an error grows in proportion to. It averages 1 over the training designs, left out."""

    hyperparameters: Hyperparameters
    U: np.ndarray
    weights: np.ndarray

    def at(self, U: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For new designs; and the share of it that is the nugget: noise, or detail too fine for the designs."""
        nugget = self.hyperparameters.nugget
        std = self._process.std(self.hyperparameters.stretched(U))[:, 0]
        variances = std**2 / self._process.variance[0] + nugget
        return self._relative(variances), nugget / np.maximum(variances, TINY)

    def left_out(self) -> np.ndarray:
        """For each training design, without itself."""
        return self._relative(self._left_out)

    def _relative(self, variances: np.ndarray) -> np.ndarray:
        return variances**_TEMPERING / np.mean(self._left_out**_TEMPERING)

    @cached_property
    def _left_out(self) -> np.ndarray:
        return 1 / np.maximum(self._process.precision.diagonal(), np.sqrt(TINY))

    @cached_property
    def _process(self) -> GaussianProcess:
        any_response = np.arange(len(self.U), dtype=float)[:, None]  # The ratios do not depend on it.
        return condition(self.hyperparameters, ProcessData(self.U, any_response, self.weights)).process
