"""The rows of G and the blocks of D, while they are being collected."""

from collections.abc import Iterable

from truss.backends.exact.freedoms import Row, row_of
from truss.backends.exact.kernels.arrays import (
    ENDS_ROW,
    ENDS_SLOT,
    KIND,
    LENGTH,
    MEDIUM,
    NEXT_ROW,
    PROPERTY,
    ROW,
    SLOT,
    WAVE_COLUMNS,
    ZERO_SLOT,
)
from truss.backends.exact.kernels.elements import KINDS
from truss.backends.exact.kernels.features import ONE
from truss.backends.exact.kernels.waves import MEDIUM_SLOTS, PortWave, Wave
from truss.backends.exact.properties import UNIT


class Blocks:
    """A growing table of waves, each with its rows of G and its slots of D."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.table: list[list[int]] = []
        self.half_lengths: list[float] = []
        self.slots = ZERO_SLOT + 1
        self.media = {0.0: 0}  # The number of each loss factor's medium.

    def add(
        self,
        kind: type[Wave],
        rows: Iterable[Row],
        properties: int = UNIT,
        loss_factor: float = 0.0,
        length: int = ONE,
        half_length: float = 1.0,
    ) -> int:
        """Add a wave with these coordinates, and return its number.

        Its properties start at `properties` in their vector. Its h is `half_length` times the feature `length`.
        """
        entry = [0] * WAVE_COLUMNS
        entry[KIND] = KINDS.index(kind)
        entry[ROW] = len(self.rows)
        self.rows += rows
        entry[NEXT_ROW] = len(self.rows)
        entry[SLOT] = self.slots
        self.slots += len(kind.couplings)
        entry[MEDIUM] = MEDIUM_SLOTS * self.media.setdefault(loss_factor, len(self.media))
        entry[PROPERTY] = properties
        entry[LENGTH] = length
        self.table.append(entry)
        self.half_lengths.append(half_length)
        return len(self.table) - 1

    def add_port(self, motion: Row, port: int) -> None:
        """Make a port's value a force on a motion. Its reaction is then minus that motion."""
        self.add(PortWave, [motion, row_of(port)])

    def add_end_form(self, wave: int, rows: Iterable[Row]) -> None:
        """Have a wave assembled from its stiffness between its ends, whose halved motions are these rows."""
        entry = self.table[wave]
        entry[ENDS_ROW] = len(self.rows)
        self.rows += rows
        entry[ENDS_SLOT] = self.slots
        self.slots += len(KINDS[entry[KIND]].end_couplings)
