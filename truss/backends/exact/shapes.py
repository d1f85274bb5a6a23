"""Mode shapes: by inverse iteration at known frequencies, and from the null space at 0 Hz."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import splu

from truss.backends.exact.counting import BRACKET
from truss.backends.exact.interrupts import abandonable
from truss.backends.exact.matrices import SparseEquations
from truss.backends.exact.mechanisms import null_space
from truss.errors import ModelError

CLOSE = 1e-6  # Frequencies this close are found together.
JUST_BELOW = 1 - 10 * BRACKET  # where the equations are linearised, as a share of ω²
REGULARISER = 1e-12  # An imaginary shift of ω², so that the matrix is never exactly singular.
MAX_ITERATIONS = 12
SETTLED = 1e-7
TOO_FAR = 0.05  # Rayleigh's quotient and the count disagree if their ω² differ by this share.


class ModeCluster(NamedTuple):
    """Modes of about one frequency."""

    frequencies_hz: NDArray
    matrices: SparseEquations
    shapes: NDArray  # (unknowns, modes), each of unit modal mass


def rigid_modes(matrices: SparseEquations) -> ModeCluster:
    """The modes at 0 Hz. Each must move some mass."""
    g = matrices.g_of_unknowns
    shapes = null_space(g[matrices.stiffness_rows()])
    q = g @ shapes
    _, mass = matrices.linearised(0.0)
    modal_masses, mix = np.linalg.eigh(q.T @ (mass @ q))
    return ModeCluster(np.zeros(len(modal_masses)), matrices, shapes @ mix / np.sqrt(modal_masses))


def elastic_modes(matrices: SparseEquations, frequencies_hz: NDArray) -> Iterator[ModeCluster]:
    """The modes at these ascending frequencies, which Rayleigh's quotient then polishes."""
    if not len(frequencies_hz):
        return
    random = np.random.default_rng(0)
    transposed = sparse.csr_array(matrices.g_of_unknowns.T)
    gaps = np.flatnonzero(np.diff(frequencies_hz) > CLOSE * frequencies_hz[1:])
    for close in np.split(frequencies_hz, gaps + 1):
        start = random.standard_normal((transposed.shape[0], len(close)))
        yield abandonable(partial(_iterate, matrices, transposed, close[0], start), unknowns=len(start))


def _iterate(
    matrices: SparseEquations, transposed: sparse.csr_array, frequency_hz: float, start: NDArray
) -> ModeCluster:
    """The modes nearest a frequency, one for each column of `start`. `transposed` is Gᵀ."""
    g = matrices.g_of_unknowns
    square = (2 * np.pi * frequency_hz) ** 2 * JUST_BELOW
    stiffness, mass = matrices.linearised(square)
    shifted = transposed @ (stiffness + 1j * REGULARISER * square * mass) @ g
    factor = splu(shifted.T)  # It is symmetric, and its transpose is already in compressed columns.

    shapes = factor.solve(transposed @ (mass @ (g @ start))).real
    offsets = None  # of each ω² from `square`
    for _ in range(MAX_ITERATIONS):
        shapes, _ = np.linalg.qr(shapes)
        q = g @ shapes
        forces = stiffness @ q
        momenta = mass @ q
        previous = offsets
        offsets, mix = scipy.linalg.eigh(q.T @ forces, q.T @ momenta)
        shapes = shapes @ mix
        if previous is not None and np.abs(offsets - previous).max() <= SETTLED * square:
            if np.abs(offsets).max() > TOO_FAR * square:
                break
            return ModeCluster(np.sqrt(square + offsets) / (2 * np.pi), matrices, shapes)
        # A correction by the residual, unlike a plain solve, sheds the matrix's rounding errors.
        residual = transposed @ (forces @ mix - momenta @ mix * offsets)
        shapes = shapes - factor.solve(residual).real
    raise ModelError(
        f"rounding errors swamp the mode near {frequency_hz:.3g} Hz: the frame is nearly a mechanism, or a beam is "
        "cut into thousands of members (one exact member will do)"
    )
