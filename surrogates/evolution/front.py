"""The most accurate formula of each size that a search has met."""

from typing import NamedTuple

from surrogates.evolution.gradient_fit import JudgedFormula
from surrogates.evolution.model import TermModel
from surrogates.evolution.shrinkage import ShrunkPolynomial
from surrogates.formulas.formula import Formula

FittedTerms = TermModel | ShrunkPolynomial | JudgedFormula
"""Whatever has `expressions`, a `formula` and a `held_out_mse`."""


class Tradeoff(NamedTuple):
    """One entry of `InterveningVariables.front_`.

    Attributes
    ----------
    size : int
        The number of nodes in the formula's terms.
    held_out_mse : float
        In the response's units, squared. It cross-validates the weights but not the choice of terms, so it flatters.
    formula : Formula
    """

    size: int
    held_out_mse: float
    formula: Formula


class TradeoffFront:
    """Collects formulas in the inputs of those `names`."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self._names = names
        self._by_size: dict[int, Tradeoff] = {}

    def offer(self, model: FittedTerms) -> None:
        """Keep a model's formula if none of its size is as accurate."""
        size = sum(expression.size for expression in model.expressions)
        error = model.held_out_mse()
        if size not in self._by_size or error < self._by_size[size].held_out_mse:
            self._by_size[size] = Tradeoff(size, error, model.formula(self._names))

    def offer_with_parts(self, model: TermModel) -> None:
        """Offer a model, and what is left as its terms are dropped one by one."""
        self.offer(model)
        while model.terms:
            model = model.without_weakest()
            self.offer(model)

    def tradeoffs(self) -> list[Tradeoff]:
        """By rising size and falling error."""
        front: list[Tradeoff] = []
        for _, entry in sorted(self._by_size.items()):
            improves = not front or entry.held_out_mse < front[-1].held_out_mse
            if improves and entry.formula.is_finite():
                front.append(entry)
        return front
