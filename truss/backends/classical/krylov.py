"""The modes that some loads excite, by Lanczos iteration from the loads' static shapes.

Each step adds the static shape under the inertia of an earlier one. The modes among all these shapes become the
mesh's own, the lowest first, and the last few stand for all the higher ones. Modes that the loads cannot excite cost
nothing. If one that they do excite were missing, its share of the loads would be left out of balance, so the iteration
goes on until no share is.
"""

from math import ceil

import numpy as np
from numpy.typing import NDArray

from truss.backends.classical.algebra import column_dots, times
from truss.backends.classical.directions import Directions
from truss.backends.classical.subspace import Basis, ElasticSubspace

# What may be left of the loads, as a share of the response, in the norm of energy.
CONVERGED = 1e-7  # As the iteration estimates it.
BALANCED = 1e-7  # As measured on the finished modes.
FEWEST_STEPS = 24
STEPS_GROW_BY = 1.12  # Between two estimates.


class LoadedMotions:
    """The Krylov space of the columns of `loads`, which act on all unknowns. It takes at most `most_steps`."""

    def __init__(self, subspace: ElasticSubspace, loads: NDArray, most_steps: int) -> None:
        self._subspace = subspace
        self._most_steps = most_steps
        self._directions = Directions(subspace.stiffness, np.empty((subspace.size, 0)))
        for load in subspace.elastic_loads(loads).T:
            self._add_static_shape(np.ascontiguousarray(load))
        self._sources = self._directions.count
        self._recurrence: list[NDArray] = []  # For each step, the directions that make up its static shape.

    @property
    def motions(self) -> NDArray:
        """Elastic motions that are orthonormal in K, as columns."""
        return self._directions.rows.T

    def converge(self, eigenvalue: complex) -> bool:
        """Iterate until the loads are in balance at this ω². Returns False if that takes too many steps."""
        self._step_to(FEWEST_STEPS)
        while self._estimated_imbalance(eigenvalue) > CONVERGED:
            if self._steps >= self._most_steps:
                return False
            self.grow(STEPS_GROW_BY)
        return True

    def grow(self, factor: float) -> None:
        """Go on to that many times the steps so far."""
        self._step_to(ceil(factor * self._steps))

    def are_balanced_by(self, modes: Basis, eigenvalues: NDArray) -> bool:
        """Whether a sum of these elastic modes balances each load at each ω². Unlike the estimate, it sees rounding."""
        subspace = self._subspace
        stiffness = subspace.stiffness
        vectors = modes.vectors[subspace.strained]
        loads = stiffness.forces(self.motions[:, : self._sources])
        shares = np.tile(vectors.T @ loads, len(eigenvalues))
        squares = np.repeat(eigenvalues, self._sources)
        amplitudes = shares / (modes.stiffnesses[:, None] - squares * modes.masses[:, None])
        motions = times(vectors, amplitudes)
        left_over = np.tile(loads, len(eigenvalues)) - stiffness.forces(motions) + squares * subspace.momenta(motions)
        errors = sum(column_dots(part, stiffness.solve(part)) for part in (left_over.real, left_over.imag))
        return bool(np.all(errors <= BALANCED**2 * (modes.stiffnesses @ np.abs(amplitudes) ** 2)))

    @property
    def _steps(self) -> int:
        return len(self._recurrence)

    def _step_to(self, steps: int) -> None:
        """It stops sooner if the loads can excite nothing more."""
        while self._steps < min(steps, self._most_steps, self._directions.count):
            inertia = self._subspace.momenta(self._directions.rows[self._steps])
            self._recurrence.append(self._add_static_shape(inertia))

    def _add_static_shape(self, loads: NDArray) -> NDArray:
        return self._directions.add(self._subspace.stiffness.solve(loads), loads)

    def _estimated_imbalance(self, eigenvalue: complex) -> float:
        """A response within the directions that have had their step leaves forces along the newer ones alone."""
        steps = self._steps
        if steps == self._directions.count:
            return 0.0
        inertia = np.zeros((self._directions.count, steps))
        for step, shares in enumerate(self._recurrence):
            inertia[: len(shares), step] = shares
        responses = np.linalg.solve(np.eye(steps) - eigenvalue * inertia[:steps], np.eye(steps, self._sources))
        left_over = eigenvalue * inertia[steps:] @ responses
        return float(np.max(np.linalg.norm(left_over, axis=0) / np.linalg.norm(responses, axis=0)))
