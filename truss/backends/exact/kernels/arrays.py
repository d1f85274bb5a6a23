"""The bundles of bare arrays that the kernels take. Indices are unsigned, which spares a test at each use."""

from typing import NamedTuple

from numpy.typing import NDArray

# Columns of `Waves.table`.
# A wave with an ENDS_SLOT is assembled from its stiffness between its ends' own motions, in fewer products.
KIND, ROW, NEXT_ROW, SLOT, MEDIUM, PROPERTY, LENGTH, ENDS_ROW, ENDS_SLOT = range(9)
ZERO_SLOT = 0  # of D; it pads the pairs of terms
# `Work.features` holds 1, each joint's three coordinates, then each member's length and its three axes.
ONE, MEMBER_FEATURES = 0, 10
# Columns of a sweep's summary of each geometry.
VALUE, ERROR, PIVOT_ERROR, OVERREACH = range(4)


class Geometry(NamedTuple):
    """How coordinates give G, the sparse map from the unknowns to the waves' coordinates."""

    ends: NDArray  # (members, 2) joints
    y_axes: NDArray  # (members, 3); zero where any will do
    monomials: NDArray  # (n, 4): an entry of G, and three features whose product adds to it
    coefficients: NDArray  # of the monomials


class Waves(NamedTuple):
    """The equations are Gᵀ·D·G·x = 0, where each wave is a small block of D."""

    table: NDArray
    half_lengths: NDArray  # as fractions of their members
    row_start: NDArray  # G in compressed rows, without the ends' rows, which only assembly uses
    columns: NDArray


class Pattern(NamedTuple):
    """The equations' lower triangle: the factor in compressed columns of blocks, then the ports' entries."""

    column_start: NDArray  # Each column begins with its diagonal.
    rows: NDArray
    padding: NDArray  # (columns, 3): 1 where a block has no unknown
    update_start: NDArray  # For each column, the earlier columns that hold its row.
    updates: NDArray  # (n, 2): that column, and the block
    border: NDArray  # (n, 2): the row and column of each entry after the factor's
    term_slots: NDArray  # (pairs, 2): values of D. Each entry has one pair, in order; then come the extra ones.
    term_factors: NDArray  # (2 · pairs, 2): the two entries of G that multiply each
    extra_entries: NDArray  # where each extra pair adds


class Task(NamedTuple):
    """What drives the ports, and what is measured."""

    drives: NDArray  # (n, 4): case, port, power of ω plus 2, and the property that scales it
    amplitudes: NDArray
    measured_waves: NDArray  # whose kinetic energy counts
    products: NDArray  # (n, 2): ports a and b, of which Re(phase · a · conj b) counts
    phases: NDArray


class Setting(NamedTuple):
    """What stays the same from one geometry to the next."""

    properties: NDArray
    longest: NDArray  # the greatest length at which each member's pieces are within reach
    damping: NDArray  # α, β, then each medium's loss factor
    frequencies: NDArray  # slots of ω + i·(1 where ω > 0)
    weights: NDArray  # (blocks, cases) slots of each frequency's share in the value
    product_weights: NDArray


class Work(NamedTuple):
    """Scratch memory, which keeps the last block of frequencies. Capitals mark arrays of slots."""

    features: NDArray
    g: NDArray
    term_weights: NDArray
    parameters: NDArray  # (waves, PARAMETERS)
    position: NDArray
    product_means: NDArray
    feature_gradient: NDArray
    g_gradient: NDArray
    parameter_gradient: NDArray
    Media: NDArray
    D: NDArray
    Factor: NDArray
    Pivots: NDArray  # (unknowns, 2): the size of all that went into each pivot, and the pivot
    X: NDArray  # (cases + 2, 2, columns): x and A·x of each case, of the adjoint, and of a correction
    Q: NDArray  # (6, rows): coordinates and forces of the state, of the adjoint, and of a residual
    Sums: NDArray
