"""An average of processes with different kernels."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from surrogates.kriging.likelihood import Data, Settings, condition, for_each_kernel

# A tuned likelihood overstates the evidence, above all for the smoothest kernel, so it is tempered.
_TEMPERATURE = 3.0
_LEAST_SHARE = 0.05


class Blend:
    """Weighs kernels by likelihood. Where the data cannot tell them apart, that beats the likeliest alone."""

    def __init__(self, tuned: Settings, data: Data, kernels: Sequence[str]) -> None:
        choices = sorted(for_each_kernel(tuned, data.thinned(), kernels), key=lambda settings: settings.cost)
        shares = softmax([-settings.cost / _TEMPERATURE for settings in choices])
        shares = shares[shares >= _LEAST_SHARE]
        self.shares = shares / shares.sum()
        self.members = [condition(settings, data) for settings in choices[: len(shares)]]

    def mean(self, U: np.ndarray) -> np.ndarray:
        return np.tensordot(self.shares, self._means(U), 1)

    def std(self, U: np.ndarray) -> np.ndarray:
        """Counts the members' disagreement as well as their own doubt."""
        means = self._means(U)
        own = np.array([process.std(settings.stretched(U)) for settings, process in self.members])
        return np.sqrt(np.tensordot(self.shares, own**2 + (means - np.tensordot(self.shares, means, 1)) ** 2, 1))

    def _means(self, U: np.ndarray) -> np.ndarray:
        return np.array([process.mean(settings.stretched(U)) for settings, process in self.members])
