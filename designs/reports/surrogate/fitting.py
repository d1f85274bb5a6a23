"""A frame's surrogate models, and their errors on designs that they did not see."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import surrogates
from designs.plans.latin import latin_hypercube
from designs.problems.space import Array
from designs.reports.surrogate.solving import SolvedDesigns, SpectrumSolver
from truss.errors import ModelError, whole_number

CHANGE = "change"
FEWEST_DESIGNS = 10
MOST_DESIGNS = 3000
TEST_DESIGNS = 100
HALF_WIDTH_95 = 1.96  # In standard deviations.

_DESIGNS_A_VARIABLE = 10
_DEFAULT_DESIGNS = (60, 200)
_HALVINGS = 3  # Of the plan, for the error against the number of designs.
_MOST_VARIABLES = 500

Progress = Callable[[str], None]


@dataclass(frozen=True)
class FreshErrors:
    """RMS errors in dB on the test designs, of models fitted to `designs` others, and of those designs' means."""

    designs: int
    held_out_rms_db: float
    mean_spectrum_rms_db: float
    change_rms_db: float
    mean_change_rms_db: float


@dataclass(frozen=True)
class FrameSurrogate:
    """Models of a frame's spectrum and of its objective, with the designs that they were fitted to and tested on."""

    solver: SpectrumSolver
    training: SolvedDesigns
    test: SolvedDesigns
    spectrum: surrogates.SpectrumSurrogate
    change: surrogates.Kriging
    formula: surrogates.Formula
    learning: tuple[FreshErrors, ...]  # By rising number of designs. The last is that of these models.

    @property
    def accuracy(self) -> FreshErrors:
        """That of these models."""
        return self.learning[-1]

    @property
    def formula_rms_db(self) -> float:
        """The formula's error on the test designs."""
        return _rms(self.formula.predict(self.test.X) - self.test.changes)

    @property
    def coverage(self) -> float:
        """The share of the test spectra's levels that lie within their 95 % intervals."""
        mean, std = self.spectrum.predict(self.test.X, return_std=True)
        return float(np.mean(abs(mean - self.test.spectra) <= HALF_WIDTH_95 * std))


def plan_size(count: int | None, variables: int) -> int:
    """The number of designs to learn from: `count` if it is within the limits, or else a default."""
    if variables > _MOST_VARIABLES:
        raise ModelError(f"a surrogate takes at most {_MOST_VARIABLES} variables, not {variables:,}")
    if count is None:
        return int(np.clip(_DESIGNS_A_VARIABLE * variables, *_DEFAULT_DESIGNS))
    return whole_number("the number of designs", count, FEWEST_DESIGNS, MOST_DESIGNS)


def build_surrogate(solver: SpectrumSolver, count: int, seed: int, progress: Progress) -> FrameSurrogate:
    """Solve a Latin hypercube of `count` designs, fit the models to it, and test them on random designs."""
    problem = solver.problem
    variables = len(problem.space)
    rng = np.random.default_rng([seed, count])
    plan = rng.permutation(latin_hypercube(count, variables, seed))  # So that its first part is a fair sample.
    training = solver.solve(plan, with_gradients=True, progress=lambda text: progress(f"the plan: {text}"))
    test_plan = rng.random((TEST_DESIGNS, variables))
    test = solver.solve(test_plan, with_gradients=False, progress=lambda text: progress(f"the test: {text}"))

    learning = []
    for size in _sizes(len(training.X)):
        progress(f"fitting to {size:,} designs")
        part = training.first(size)
        spectrum = _fit_spectrum(solver, part)
        change = surrogates.Kriging().fit(part.X, part.changes, gradients=part.gradients)
        learning.append(_accuracy(spectrum, change, part, test))

    progress("seeking a formula")
    search = surrogates.InterveningVariables(bounds=problem.bounds, random_state=seed)
    formula = search.fit(training.X, training.changes, gradients=training.gradients).formula_
    named = formula.renamed(problem.names, CHANGE)
    return FrameSurrogate(solver, training, test, spectrum, change, named, tuple(learning))


def _sizes(count: int) -> list[int]:
    halved = (count >> times for times in range(_HALVINGS, 0, -1))
    return [*(size for size in halved if size >= FEWEST_DESIGNS // 2), count]


def _fit_spectrum(solver: SpectrumSolver, designs: SolvedDesigns) -> surrogates.SpectrumSurrogate:
    band = solver.averaged_band
    known = {band: designs.gradients} if band and designs.gradients is not None else None
    return surrogates.SpectrumSurrogate(solver.frequencies_hz).fit(designs.X, designs.spectra, band_gradients=known)


def _accuracy(
    spectrum: surrogates.SpectrumSurrogate, change: surrogates.Kriging, training: SolvedDesigns, test: SolvedDesigns
) -> FreshErrors:
    return FreshErrors(
        designs=len(training.X),
        held_out_rms_db=_rms(np.subtract(spectrum.predict(test.X), test.spectra)),
        mean_spectrum_rms_db=_rms(training.spectra.mean(axis=0) - test.spectra),
        change_rms_db=_rms(np.subtract(change.predict(test.X), test.changes)),
        mean_change_rms_db=_rms(training.changes.mean() - test.changes),
    )


def _rms(errors: Array) -> float:
    return float(np.sqrt(np.mean(errors**2)))
