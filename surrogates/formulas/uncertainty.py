"""What random inputs do to a formula's response."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Literal, NamedTuple, Protocol

import numpy as np
from scipy import special, stats

from surrogates.formulas.numeric import NumericFormula
from surrogates.options import check_number

TAIL = 1e-12  # The probability left out at each end of a distribution.
MOST_SAMPLES = 2**22
_QUADRATURE_POINTS = 2001


class FrozenDistribution(Protocol):
    """What is used of a frozen `scipy.stats` distribution, whose class SciPy keeps private."""

    def ppf(self, probabilities: np.ndarray) -> np.ndarray:
        """The quantiles."""

    def var(self) -> float:
        """The variance."""


RandomInput = FrozenDistribution | float
Distributions = Sequence[RandomInput] | Mapping[str, RandomInput]
PropagationMethod = Literal["quadrature", "quasi-Monte Carlo"]


@dataclass(frozen=True)
class Propagation:
    """What `Formula.propagate` finds.

    Attributes
    ----------
    mean, variance : float
        Of the response, in its units and their square.
    shares : dict
        By name, the share of the variance that each input causes alone: its first-order Sobol' index.
    total_shares : dict
        The same with each input's interactions added. Their sum may exceed 1.
    method : {"quadrature", "quasi-Monte Carlo"}
    """

    mean: float
    variance: float
    shares: dict[str, float]
    total_shares: dict[str, float]
    method: PropagationMethod


class _VarianceParts(NamedTuple):
    mean: float
    variance: float
    alone: np.ndarray  # The variance that each input causes by itself.
    with_interactions: np.ndarray
    method: PropagationMethod


def propagate(formula: NumericFormula, distributions: Distributions, samples: int, seed: int) -> Propagation:
    """See `Formula.propagate`."""
    check_number("samples", samples, least=2, most=MOST_SAMPLES)
    inputs = _in_order(distributions, formula.names)
    for name, entry in zip(formula.names, inputs, strict=True):
        _check_distribution(name, entry)
    _check_reach(formula, inputs)

    is_additive = formula.power == 1 and len(formula.variables) == len(inputs)
    parts = _by_quadrature(formula, inputs) if is_additive else _by_sampling(formula, inputs, samples, seed)

    def shares(variances: np.ndarray) -> dict[str, float]:
        return dict(zip(formula.names, (variances / (parts.variance or 1)).tolist(), strict=True))

    return Propagation(
        mean=float(parts.mean),
        variance=float(parts.variance),
        shares=shares(parts.alone),
        total_shares=shares(parts.with_interactions),
        method=parts.method,
    )


def _in_order(distributions: Distributions, names: Sequence[str]) -> list[RandomInput]:
    """One entry for each name, with every fixed number as a float."""
    if isinstance(distributions, Mapping):
        if set(distributions) != set(names):
            raise ValueError(f"Give distributions for {list(names)}, not for {list(distributions)}.")
        distributions = [distributions[name] for name in names]
    if len(distributions) != len(names):
        raise ValueError(f"Give {len(names)} distributions, one for each input, not {len(distributions)}.")
    return [float(entry) if isinstance(entry, Real) else entry for entry in distributions]


def _check_distribution(name: str, entry: RandomInput) -> None:
    if isinstance(entry, float | int):
        is_finite = np.isfinite(entry)
    elif isinstance(getattr(entry, "dist", None), stats.rv_continuous):  # The user may have given anything.
        is_finite = np.isfinite(entry.var())
    else:
        raise ValueError(f"{name!r} needs a number or a frozen, continuous scipy.stats distribution.")
    if not is_finite:
        raise ValueError(f"The distribution of {name!r} has no finite mean and variance.")


def _check_reach(formula: NumericFormula, inputs: list[RandomInput]) -> None:
    reach = _quantiles(inputs, np.array([[0.0], [1.0]])).T
    beyond = (reach[:, 0] < formula.bounds[:, 0]) | (reach[:, 1] > formula.bounds[:, 1])
    if beyond.any() and not replace(formula, bounds=reach).is_finite():
        names = [name for name, is_beyond in zip(formula.names, beyond, strict=True) if is_beyond]
        raise ValueError(
            f"The distributions of {names} reach beyond the formula's bounds, where it may have a pole. "
            "Truncate them, or fit with wider `bounds`."
        )


def _quantiles(inputs: list[RandomInput], probabilities: np.ndarray) -> np.ndarray:
    """The inputs' values (rows, inputs) at probabilities (rows, inputs), or (rows, 1) for all alike."""
    probabilities = np.broadcast_to(probabilities.clip(TAIL, 1 - TAIL), (len(probabilities), len(inputs)))
    values = np.empty(probabilities.shape)
    for column, entry in enumerate(inputs):
        values[:, column] = entry if isinstance(entry, float | int) else entry.ppf(probabilities[:, column])
    return values


def _by_quadrature(formula: NumericFormula, inputs: list[RandomInput]) -> _VarianceParts:
    """The trapezium rule on a normal score, which converges fast whatever the distribution's tails."""
    score = np.linspace(-1, 1, _QUADRATURE_POINTS) * special.ndtri(TAIL)
    weights = special.softmax(-(score**2) / 2)
    variables = formula.transform(_quantiles(inputs, special.ndtr(score)[:, None]))
    # Measured from the medians, a fixed input's variance is exactly zero.
    at_medians = variables[_QUADRATURE_POINTS // 2]
    centred = variables - at_medians
    means = weights @ centred
    variances = weights @ (centred - means) ** 2
    mean = formula.intercept + (means + at_medians).sum()
    return _VarianceParts(mean, variances.sum(), variances, variances, "quadrature")


def _by_sampling(formula: NumericFormula, inputs: list[RandomInput], samples: int, seed: int) -> _VarianceParts:
    """Saltelli's and Jansen's estimators, from two independent samples A and B of a scrambled Sobol' sequence."""
    unit = stats.qmc.Sobol(2 * len(inputs), seed=seed).random_base2(int(np.ceil(np.log2(samples))))
    A, B = (_quantiles(inputs, half) for half in np.hsplit(unit, 2))
    at_a = formula.predict(A)
    at_b = formula.predict(B)
    mean = np.mean([at_a, at_b])
    alone = np.empty(len(inputs))
    with_interactions = np.empty(len(inputs))
    for column in range(len(inputs)):
        mixed = A.copy()
        mixed[:, column] = B[:, column]
        change = formula.predict(mixed) - at_a
        alone[column] = np.mean((at_b - mean) * change)
        with_interactions[column] = np.mean(change**2) / 2
    return _VarianceParts(mean, np.var([at_a, at_b]), alone, with_interactions, "quasi-Monte Carlo")
