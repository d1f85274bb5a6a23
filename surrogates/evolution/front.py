"""The most accurate formula of each size that a search has met."""

from dataclasses import dataclass, field
from typing import NamedTuple

from surrogates.evolution.model import Model
from surrogates.evolution.polynomials import ShrunkPolynomial
from surrogates.formulas.formula import Formula


class Tradeoff(NamedTuple):
    size: int  # Nodes in the formula's terms.
    held_out_mse: float  # Cross-validates the weights only, so it flatters.
    formula: Formula


@dataclass
class Front:
    names: tuple[str, ...]
    _by_size: dict[int, Tradeoff] = field(default_factory=dict)

    def offer(self, model: Model | ShrunkPolynomial) -> None:
        size, error = sum(expression.size for expression in model.expressions), model.held_out_mse()
        if size not in self._by_size or error < self._by_size[size].held_out_mse:
            self._by_size[size] = Tradeoff(size, error, model.formula(self.names))

    def offer_with_parts(self, model: Model) -> None:
        """Offer a model, and what is left as its terms are dropped one by one."""
        self.offer(model)
        while model.terms:
            model = model.without_weakest()
            self.offer(model)

    def tradeoffs(self) -> list[Tradeoff]:
        """By rising size and falling error."""
        front: list[Tradeoff] = []
        for _, entry in sorted(self._by_size.items()):
            if (not front or entry.held_out_mse < front[-1].held_out_mse) and entry.formula.is_finite():
                front.append(entry)
        return front
