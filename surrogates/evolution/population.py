"""A population of expressions."""

from collections.abc import Iterator, Sequence

import numpy as np

from surrogates.evolution.grammar import Grammar
from surrogates.formulas.expression import Expression
from surrogates.formulas.nodes import run
from surrogates.kernels import breeding, scoring
from surrogates.kernels.programs import NODE

_BLOCK = 2**21  # Numbers held at once by `values`.
_SCORE_DECIMALS = 6  # Scores that agree to these are taken for one function's.


class ExpressionPopulation:
    """Random expressions, `seeds` among them, that breed by tournament, crossover and mutation.

    Individual i is the first `sizes[i]` nodes of `programs[i]`.
    """

    def __init__(self, grammar: Grammar, size: int, rng: np.random.Generator, seeds: Sequence[Expression] = ()) -> None:
        self._grammar = grammar
        self._genes = grammar.draw_genes(rng)
        self._random_state = rng.integers(2**63, size=1, dtype=np.uint64)
        self.programs = np.zeros((size, grammar.longest), NODE)
        self.sizes = np.empty(size, int)
        # Offspring are written here, and the two pairs of arrays then change places.
        self._spare_programs = np.zeros_like(self.programs)
        self._spare_sizes = np.empty_like(self.sizes)
        # One program, with room for a child that proves too long.
        self._scratch = np.zeros(2 * grammar.longest + breeding.MOST_NEW_NODES, NODE)

        breeding.sow(self._genes, grammar.first_size, grammar.repair, self.programs, self.sizes, self._random_state)
        usable = [seed for seed in seeds if self._could_hold(seed)]
        for index, seed in enumerate(usable[:size]):
            self.programs[index, : seed.size] = seed.nodes
            self.sizes[index] = seed.size

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> Expression:
        return Expression(self.programs[index, : self.sizes[index]].copy())

    def __iter__(self) -> Iterator[Expression]:
        return (self[index] for index in range(len(self)))

    def values(self, X: np.ndarray) -> Iterator[np.ndarray]:
        """The individuals' values at X, as blocks of (individuals, rows)."""
        block = 1 + _BLOCK // (len(X) * self._grammar.longest)
        used = self._used_nodes()
        for start in range(0, len(self), block):
            part = slice(start, start + block)
            end_to_end = self.programs[part][used[part]]
            roots = np.cumsum(self.sizes[part]) - 1
            yield run(end_to_end, X)[roots]

    def breed(self, scores: np.ndarray) -> None:
        """Replace the population by its offspring, but keep the individual with the lowest score."""
        scores = np.asarray(scores, float)
        if scores.shape != self.sizes.shape:
            raise ValueError(f"Give one score for each of the {len(self)} individuals, not {scores.shape}.")
        # Copies of one function, in whatever form, get one chance between them.
        distinct = leaders(scores, len(scores))
        contest = np.full(len(scores), np.inf)
        contest[distinct] = scores[distinct]

        children = self._spare_programs
        child_sizes = self._spare_sizes
        breeding.breed(
            self._genes,
            self._grammar.repair,
            self.programs,
            self.sizes,
            contest,
            children,
            child_sizes,
            self._scratch,
            self._random_state,
        )
        fittest = contest.argmin()
        children[0] = self.programs[fittest]
        child_sizes[0] = self.sizes[fittest]
        self.programs, self._spare_programs = children, self.programs
        self.sizes, self._spare_sizes = child_sizes, self.sizes

    def score(self, screen: scoring.Screen, tuned: int = 0, steps: int = 6) -> np.ndarray:
        """Every individual's score, after tuning the constants of the best `tuned` distinct ones."""
        workspace = scoring.ScoringSpace.fitting(screen, self._grammar.longest)
        scores = np.empty(len(self))
        scoring.score(self.programs, self.sizes, screen, workspace, scores)
        if not tuned:
            return scores
        has_constants = (self.programs["free"] & self._used_nodes()).any(axis=1)
        chosen = leaders(np.where(has_constants, scores, np.inf), tuned)
        programs = self.programs[chosen]
        sizes = self.sizes[chosen]
        tuned_scores = np.empty(len(chosen))
        scoring.tune(programs, sizes, screen, steps, workspace, self._scratch)
        scoring.score(programs, sizes, screen, workspace, tuned_scores)
        self.programs[chosen] = programs
        scores[chosen] = tuned_scores
        return scores

    def _could_hold(self, seed: Expression) -> bool:
        """Whether it is short enough, and ends in the grammar's repair."""
        repair = self._grammar.repair
        if not len(repair) < seed.size <= self._grammar.longest:
            return False
        return seed.nodes[seed.size - len(repair) :].tolist() == repair.tolist()

    def _used_nodes(self) -> np.ndarray:
        return np.arange(self._grammar.longest) < self.sizes[:, None]


def leaders(scores: np.ndarray, count: int) -> np.ndarray:
    """The indices of the `count` lowest finite scores, one for each value."""
    values, first = np.unique(scores.round(_SCORE_DECIMALS), return_index=True)
    return first[:count][np.isfinite(values[:count])]
