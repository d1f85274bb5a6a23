"""First estimates of many modes of a large frame from one factor, by Rayleigh–Ritz on a rational Krylov space.

They only say where to count. A poor estimate costs time, and the counts still decide what is a mode.
"""

from math import ceil

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from truss.backends.exact.interrupts import check_stop
from truss.backends.exact.kernels.tracing import WIDTH
from truss.backends.exact.pencil import SEEDS, Pencil

VECTORS_A_MODE = 3
SPARE_STEPS = 2


def estimate_squares(pencil: Pencil, shifts: NDArray, low: float, high: float, count: int) -> NDArray:
    """Up to `count` of the lowest values of ω² between two others. Eight `shifts` are spread among them."""
    centre = shifts.mean()
    pencil.factorise(shifts)
    try:
        basis, stiffness, mass = _project(pencil, centre, ceil(VECTORS_A_MODE * count / WIDTH) + SPARE_STEPS)
        offsets, mix = scipy.linalg.eigh(stiffness, mass, lower=False)
    except ValueError:  # The frame has fewer modes than the space has vectors, or a shift has met a zero pivot.
        return np.empty(0)
    squares = centre + offsets
    chosen = np.flatnonzero((low < squares) & (squares < high))[:count]
    squares = squares[chosen]
    shapes = (mix[:, chosen].T @ basis).T

    # The equations were linearised at the centre. Rayleigh's quotient at each mode's own square corrects for that.
    for first in range(0, len(squares), WIDTH):
        part = slice(first, first + WIDTH)
        forces, momenta = pencil.products(shapes[:, part], squares[part])
        squares[part] += (shapes[:, part] * forces).sum(axis=0) / (shapes[:, part] * momenta).sum(axis=0)
    return np.sort(squares[(low < squares) & (squares < high)])


def _project(pencil: Pencil, centre: float, steps: int) -> tuple[NDArray, NDArray, NDArray]:
    """An orthonormal basis, as rows; and the upper triangles of A and of the mass matrix in it, at the `centre`."""
    system = pencil.matrices.system
    size = steps * WIDTH
    basis = np.zeros((size, system.columns))
    stiffness = np.zeros((size, size))
    mass = np.zeros((size, size))
    centres = np.full(WIDTH, centre)

    x = np.zeros((system.columns, WIDTH))
    x[system.unknowns] = SEEDS[system.unknowns % len(SEEDS)]
    _, momenta = pencil.products(x, centres)
    for first in range(0, size, WIDTH):
        check_stop()
        end = first + WIDTH
        x = pencil.solve(momenta)
        for _ in range(2):  # Once is not enough in floating point.
            x -= basis[:first].T @ (basis[:first] @ x)
        x[system.unknowns], _ = np.linalg.qr(x[system.unknowns])
        basis[first:end] = x.T
        forces, momenta = pencil.products(x, centres)
        stiffness[:end, first:end] = basis[:end] @ forces
        mass[:end, first:end] = basis[:end] @ momenta
    return basis, stiffness, mass
