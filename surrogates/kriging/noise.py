"""A second look for noise, in data that the first search has passed straight through.

That search prefers little noise, which keeps it from smoothing a few exact runs. But with about ten rows an input
the likelihood differs little between noise and fine detail, so the preference alone would often decide.
"""

from dataclasses import replace

import numpy as np

from surrogates.kriging.data import ProcessData
from surrogates.kriging.hyperparameters import Hyperparameters, condition
from surrogates.kriging.likelihood import for_each_kernel, likeliest, tune

_FIRST_NOISES = (0.03, 0.1)  # Where the searches start, in deviations of the response.
_SLIGHT_NOISE = 0.01  # Likewise: less counts as none found.
_STEPS = 25
_FEWEST_ROWS = 25  # With fewer, the likelihood too often takes a rough function for a noisy one.
# In log likelihood: what noise must gain to be believed, and the loss past which more of it is not tried.
_LEAST_GAIN = 0.1
_HOPELESS = 1.0


def reconsidered(choices: list[Hyperparameters], data: ProcessData) -> list[Hyperparameters]:
    """The `choices`, one for each kernel, tuned again with noise if the likelihood alone favours that."""
    noisy = _with_noise(likeliest(choices), data)
    return choices if noisy is None else for_each_kernel(noisy, data, [choice.kernel for choice in choices])


def _with_noise(tuned: Hyperparameters, data: ProcessData) -> Hyperparameters | None:
    if not tuned.free_nugget or data.noise_variance is not None or data.slopes is not None:
        return None
    if len(data.U) < _FEWEST_ROWS:
        return None
    unbiased = replace(tuned, prefers_quiet=False).scored(data)
    # A nugget is a share of the process's variance, which may be far above the response's.
    share = data.Y.var() / condition(unbiased, data).process.variance[0]
    if np.ptp(data.Y) == 0 or unbiased.nugget > share * _SLIGHT_NOISE**2:
        return None
    trials = []
    for noise in _FIRST_NOISES:
        trials.append(tune(replace(unbiased, nugget=share * noise**2), data, _STEPS))
        if trials[-1].cost > unbiased.cost + _HOPELESS:
            break
    best = likeliest(trials)
    variance = best.nugget * condition(best, data).process.variance[0]
    is_noise = variance > data.Y.var() * _SLIGHT_NOISE**2
    return best if is_noise and best.cost < unbiased.cost - _LEAST_GAIN else None
