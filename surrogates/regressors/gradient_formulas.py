"""The choice of a formula when the response's gradients are known too."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from surrogates.evolution.criterion import Criterion
from surrogates.evolution.front import FittedTerms, TradeoffFront
from surrogates.evolution.gradient_fit import GradientEquations, GradientFit, JudgedFormula
from surrogates.kriging.data import spread_rows
from surrogates.regressors.teacher import MOST_TAUGHT_ROWS, lesson_from
from surrogates.sample import Sample

_MOST_EQUATIONS = 20_000  # Of values and derivatives, in a least-squares fit.
# Terms that were chosen to suit the rows flatter their own leave-one-out error. Kriging's is nearly honest.
_FLATTERY = 2.5


def best_with_gradients(
    sample: Sample, search: Callable[[Sample], FittedTerms], front: TradeoffFront, rng: np.random.Generator
) -> JudgedFormula:
    """The best by held-out error of three formulas; `search` finds one from a sample's values.

    One is found from the real values, and one from kriging's lesson. The terms of each are then fitted to the real
    values and gradients, which recovers a true law exactly. Where the response is rough or the gradients are poor,
    the lesson's formula as it stands does better, since kriging has found how far to trust them.
    """
    from_values = search(sample)
    found = [from_values]
    honest = None
    if len(sample.y) > MOST_TAUGHT_ROWS:
        choices = [JudgedFormula(from_values.criterion, from_values.formula(()), from_values.held_out_mse())]
    else:
        lesson = lesson_from(sample, rng)
        taught = search(lesson.sample)
        found.append(taught)
        formula = replace(taught.formula(()), training_box=sample.box)
        criterion = _on(sample, taught.criterion)
        honest = JudgedFormula(criterion, formula, lesson.mse + taught.held_out_mse())
        choices = [honest]

    part = _within_limit(sample)
    for model in found:
        if model.criterion.ridge:  # Refitted weights would lose their shrinkage.
            continue
        fit = GradientFit.of(GradientEquations(_on(part, model.criterion)), model.expressions)
        fit = fit.tuned().pruned().tuned().pruned()
        smaller = [one.judged() for one in fit.ever_smaller()]
        for judged in smaller:
            front.offer(judged)
        if smaller[0].unnamed.is_finite():
            choices.append(replace(smaller[0], criterion=_on(sample, model.criterion)))
    return min(choices, key=lambda choice: choice.mse / (_FLATTERY if choice is honest else 1))


def _on(sample: Sample, criterion: Criterion) -> Criterion:
    return replace(criterion, sample=sample, folds=None)


def _within_limit(sample: Sample) -> Sample:
    """As many of the rows as there is room for, in no pattern."""
    most = _MOST_EQUATIONS // (1 + len(sample.varying))
    if len(sample.y) <= most:
        return sample
    rows = spread_rows(len(sample.y), most)
    weights = sample.weights[rows] / sample.weights[rows].sum()
    gradients = np.asarray(sample.gradients)[rows]
    return replace(sample, X=sample.X[rows], y=sample.y[rows], weights=weights, gradients=gradients)
