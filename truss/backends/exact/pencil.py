"""One design's undamped equations A(ω²) on one mesh, and the calls that run `mode_kernels` on them.

A *square* is a value of ω². Vectors are the columns of arrays that have a row for each column of G.
"""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import NDArray

from truss.backends.exact.interrupts import check_stop, in_threads, stop_flag
from truss.backends.exact.kernels.adjoint import differentiate_mode
from truss.backends.exact.kernels.arrays import MOTIONS, PIVOT, PIVOT_SIZE, PIVOT_SLOTS
from truss.backends.exact.kernels.tracing import WIDTH
from truss.backends.exact.matrices import SparseEquations
from truss.backends.exact.mode_kernels.arrays import COUNT, PRODUCTS, RESIDUAL, ROOT, SHAPE, SHIFT, STEP, TRIAL_ROWS
from truss.backends.exact.mode_kernels.pencil import factorise_and_count, find_step, multiply, prepare
from truss.backends.exact.mode_kernels.search import search
from truss.backends.exact.slots import IMAGINARY, REAL
from truss.backends.exact.system import LONG_SWEEP, Gradient

NUDGES = 1, 1 + 1e-13, 1 + 1e-11  # A pivot of exactly zero spoils those after it, so the shifts move off it.
SEEDS = np.random.default_rng(0).standard_normal((1021, WIDTH))  # Iterations start from these, over and over.
STOPPED = np.ones(1, bool)

# A frame is surely held if its stiffness, scaled by the pivots' sizes, has no eigenvalue below this. Rounding leaves
# a mechanism's near 1e-16.
FIRM = 1e-12
FIRMNESS_STEPS = 3
NEGLIGIBLE = 1e-24  # A pivot of this size beside the largest may be only what rounding left of a zero in G.


class Pencil:
    """Counts, solves and multiplies at up to eight squares at once. Use it in a `with` block, on one thread."""

    def __init__(self, matrices: SparseEquations) -> None:
        self.matrices = matrices
        self._system = matrices.system
        self._equations = matrices.system.equations
        self._trials = np.zeros((TRIAL_ROWS, WIDTH))

    def __enter__(self) -> Self:
        snapshot = self.matrices.snapshot
        self._work = self._system.borrow_work()
        prepare(self._equations, self._work, snapshot.xy, snapshot.properties)
        return self

    def __exit__(self, *_: object) -> None:
        self._system.return_work(self._work)

    def factorise(self, squares: NDArray) -> NDArray:
        """Factorise A at each square, and return how many modes lie below each."""
        for nudge in NUDGES:
            self._set(SHIFT, nudge * squares)
            self._run(factorise_and_count, 1)
            counts = self._trials[COUNT, : len(squares)]
            if np.isfinite(counts).all():
                return counts.astype(int)
        return (self._pivots()[:, PIVOT, : len(squares)] < 0).sum(axis=0)

    def counted(self) -> tuple[NDArray, NDArray]:
        """The eight squares that were last factorised, and the count below each."""
        return self._trials[SHIFT].copy(), self._trials[COUNT].copy()

    def search(self, brackets: NDArray, planned: NDArray, top: float, shapes: NDArray, reactions: NDArray) -> None:
        """Run `mode_kernels.search.search`, from the squares that were last factorised."""
        self._run(search, len(brackets), brackets, planned, SEEDS, top, shapes, reactions)

    def solve(self, forces: NDArray) -> NDArray:
        """A⁻¹ times each vector, at the square that was factorised in its place. Every port is held at zero."""
        self._write(RESIDUAL, forces)
        find_step(self._equations, self._work)
        return -self._real_vector(STEP)[:, : forces.shape[1]]

    def products(self, shapes: NDArray, squares: NDArray) -> tuple[NDArray, NDArray]:
        """A and the mass matrix −dA/dω² times each shape, at a square of its own. It leaves the factor alone."""
        self._write(SHAPE, shapes)
        self._set(ROOT, squares)
        multiply(self._equations, self._work, self._trials)
        both = self._work.ByColumn[PRODUCTS, :, :, : len(squares)]
        return both[:, REAL].copy(), both[:, IMAGINARY].copy()

    def derivatives(self, shape: NDArray, square: float, *, by_properties: bool) -> Gradient:
        """Those of shapeᵀ·A·shape. For a simple mode of unit modal mass, they are the derivatives of its square.

        It is a quadratic form, so sums of a repeated root's shapes give the terms that couple them.
        """
        self._write(SHAPE, shape[:, None])
        self._trials[ROOT] = square
        multiply(self._equations, self._work, self._trials)  # This leaves all of D behind.
        self._work.ByColumn[MOTIONS] = 0
        self._work.ByColumn[MOTIONS, :, REAL, 0] = shape
        snapshot = self.matrices.snapshot
        by_xy = np.empty(snapshot.xy.shape)
        by_property = np.zeros(len(snapshot.properties) if by_properties else 0)
        differentiate_mode(self._equations.geometry, self._equations.waves, self._work, by_xy, by_property)
        return by_xy, by_property

    def is_surely_held(self) -> bool:
        """Whether the static stiffness is far from singular. If not, only `mechanisms` can tell."""
        unknowns = self._system.unknowns
        if not len(unknowns):
            return True
        self._trials[SHIFT] = 0.0
        self._run(factorise_and_count, 1)
        pivots = self._pivots()[unknowns, :, 0]
        sizes = pivots[:, PIVOT_SIZE, None]
        if not (pivots[:, PIVOT].min() > 0 and sizes.min() > NEGLIGIBLE * sizes.max()):
            return False
        # Inverse iteration in each lane. The last step's growth is about one over the least eigenvalue.
        x = SEEDS[unknowns % len(SEEDS)] / np.sqrt(sizes)
        forces = np.zeros((self._system.columns, WIDTH))
        for _ in range(FIRMNESS_STEPS):
            forces[unknowns] = sizes * x
            before = x
            x = self.solve(forces)[unknowns]
        with np.errstate(over="ignore"):
            return bool(np.vdot(x, sizes * x) * FIRM**2 < np.vdot(before, sizes * before))

    def _run(self, kernel: Callable[..., None], factorisations: int, *arguments: object) -> None:
        """Call a kernel that factorises about so many times, in such a way that Ctrl-C can stop it."""
        flag = stop_flag()
        if flag is not None:
            kernel(self._equations, self._work._replace(stop=flag), self._trials, *arguments)
            check_stop()
        elif factorisations * self._system.block_cost < LONG_SWEEP:
            kernel(self._equations, self._work, self._trials, *arguments)
        else:
            # Stopped from the start, so that any compiling is done on this thread, where it can be interrupted.
            kernel(self._equations, self._work._replace(stop=STOPPED), self._trials, *arguments)
            in_threads(lambda same: self._run(same, factorisations, *arguments), [kernel], 1)

    def _set(self, row: int, squares: NDArray) -> None:
        self._trials[row] = squares[-1]
        self._trials[row, : len(squares)] = squares

    def _write(self, vector: int, values: NDArray) -> None:
        memory = self._real_vector(vector)
        memory[:, : values.shape[1]] = values
        memory[:, values.shape[1] :] = 0

    def _real_vector(self, vector: int) -> NDArray:
        return self._work.ByColumn[vector].reshape(-1, WIDTH)[: self._system.columns]

    def _pivots(self) -> NDArray:
        """(padded unknowns, PIVOT_SLOTS, WIDTH)."""
        return self._work.Pivots.reshape(-1, PIVOT_SLOTS, WIDTH)[: self._system.first_port]
