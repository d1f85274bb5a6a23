"""Products of whole powers of the centred inputs."""

import math
from collections.abc import Iterator
from itertools import combinations, pairwise, product

from surrogates.evolution.inputs import centred_input
from surrogates.formulas.expression import Expression
from surrogates.sample import Sample

Monomial = tuple[tuple[int, int], ...]  # (input, exponent) pairs.

HIGHEST_DEGREE = 8


def monomial_layers(inputs: list[int], most: float, interactions: bool) -> Iterator[list[Monomial]]:
    """Monomials by degree, then by width, which is how many inputs they join: every whole layer that fits in `most`.

    Once a layer does not fit, none as wide is tried at a higher degree.
    """
    widest = len(inputs) if interactions else min(len(inputs), 1)
    room = most
    for degree in range(1, HIGHEST_DEGREE + 1):
        for width in range(1, min(degree, widest) + 1):
            count = math.comb(len(inputs), width) * math.comb(degree - 1, width - 1)
            if count > room:
                widest = width - 1
                break
            room -= count
            choices = product(combinations(inputs, width), _exponents(degree, width))
            yield [tuple(zip(columns, exponents, strict=True)) for columns, exponents in choices]


def expression_of(monomial: Monomial, sample: Sample) -> Expression:
    """The monomial in inputs that are centred on the sample's box."""
    factors = []
    for column, exponent in monomial:
        centred = centred_input(column, *sample.box[column])
        factors.append(centred if exponent == 1 else centred.power(exponent))
    expression, *others = factors
    for factor in others:
        expression = expression.join("*", factor)
    return expression


def _exponents(degree: int, width: int) -> Iterator[list[int]]:
    """Every way to write `degree` as a sum of `width` positive whole numbers."""
    for cuts in combinations(range(1, degree), width - 1):
        yield [end - start for start, end in pairwise((0, *cuts, degree))]
