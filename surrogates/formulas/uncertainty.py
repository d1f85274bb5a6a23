"""What random inputs do to a formula's response."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal

import numpy as np
from scipy import special, stats

from surrogates.formulas.formula import Formula

TAIL = 1e-12  # The probability left out at each end of a distribution.
MOST_SAMPLES = 2**22
_NODES = 2001


@dataclass(frozen=True)
class Propagation:
    """`shares` are first-order Sobol' indices; `total_shares` add each input's interactions."""

    mean: float
    variance: float
    shares: dict[str, float]
    total_shares: dict[str, float]
    method: Literal["quadrature", "quasi-Monte Carlo"]


def propagate(
    formula: Formula, distributions: Sequence[Any] | Mapping[str, Any], samples: int, seed: int
) -> Propagation:
    if not 2 <= samples <= MOST_SAMPLES:
        raise ValueError(f"samples must lie between 2 and {MOST_SAMPLES:,}, not {samples}.")
    inputs = _in_order(distributions, formula.names)
    _require_finite(formula, _quantiles(inputs, np.array([[0.0], [1.0]])).T)
    if formula.power == 1 and len(formula.variables) == len(inputs):
        mean, variance, first, total = _by_quadrature(formula, inputs)
        method: Any = "quadrature"
    else:
        mean, variance, first, total = _by_sampling(formula, inputs, samples, seed)
        method = "quasi-Monte Carlo"
    shares = [dict(zip(formula.names, (part / (variance or 1)).tolist(), strict=True)) for part in (first, total)]
    return Propagation(float(mean), float(variance), shares[0], shares[1], method)


def _in_order(distributions: Sequence[Any] | Mapping[str, Any], names: Sequence[str]) -> list[Any]:
    if isinstance(distributions, Mapping):
        if set(distributions) != set(names):
            raise ValueError(f"Give distributions for {list(names)}, not for {list(distributions)}.")
        distributions = [distributions[name] for name in names]
    if len(distributions) != len(names):
        raise ValueError(f"Give {len(names)} distributions, one for each input, not {len(distributions)}.")
    for name, entry in zip(names, distributions, strict=True):
        if not (isinstance(entry, Real) or isinstance(getattr(entry, "dist", None), stats.rv_continuous)):
            raise ValueError(f"{name!r} needs a number or a frozen, continuous scipy.stats distribution.")
        if not np.isfinite(float(entry) if isinstance(entry, Real) else entry.var()):
            raise ValueError(f"The distribution of {name!r} has no finite mean and variance.")
    return list(distributions)


def _quantiles(inputs: list[Any], probabilities: np.ndarray) -> np.ndarray:
    p = np.broadcast_to(probabilities.clip(TAIL, 1 - TAIL), (len(probabilities), len(inputs)))
    return np.column_stack(
        [np.full(len(p), float(x)) if isinstance(x, Real) else x.ppf(p[:, j]) for j, x in enumerate(inputs)]
    )


def _require_finite(formula: Formula, reach: np.ndarray) -> None:
    beyond = (reach[:, 0] < formula.bounds[:, 0]) | (reach[:, 1] > formula.bounds[:, 1])
    if beyond.any() and not replace(formula, bounds=reach).is_finite():
        names = [name for name, out in zip(formula.names, beyond, strict=True) if out]
        raise ValueError(
            f"The distributions of {names} reach beyond the formula's bounds, where it may have a pole. "
            "Truncate them, or fit with wider `bounds`."
        )


def _by_quadrature(formula: Formula, inputs: list[Any]) -> tuple[float, float, np.ndarray, np.ndarray]:
    """The trapezium rule on a normal score, which converges fast whatever the distribution's tails."""
    score = np.linspace(-1, 1, _NODES) * special.ndtri(TAIL)
    weights = special.softmax(-(score**2) / 2)
    variables = formula.transform(_quantiles(inputs, special.ndtr(score)[:, None]))
    centred = variables - variables[_NODES // 2]
    means = weights @ centred
    variances = weights @ (centred - means) ** 2
    return formula.intercept + (means + variables[_NODES // 2]).sum(), variances.sum(), variances, variances


def _by_sampling(
    formula: Formula, inputs: list[Any], samples: int, seed: int
) -> tuple[float, float, np.ndarray, np.ndarray]:
    """Saltelli's and Jansen's estimators on a scrambled Sobol' sequence."""
    unit = stats.qmc.Sobol(2 * len(inputs), seed=seed).random_base2(int(np.ceil(np.log2(samples))))
    A, B = (_quantiles(inputs, half) for half in np.hsplit(unit, 2))
    at_a, at_b = formula.predict(A), formula.predict(B)
    mean, variance = np.mean([at_a, at_b]), np.var([at_a, at_b])
    first, total = np.empty((2, len(inputs)))
    for j in range(len(inputs)):
        change = formula.predict(np.where(np.arange(len(inputs)) == j, B, A)) - at_a
        first[j], total[j] = np.mean((at_b - mean) * change), np.mean(change**2) / 2
    return mean, variance, first, total
