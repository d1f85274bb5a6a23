"""A frame with its viscous parts locked, whose modes show where a peak may be narrow."""

from math import floor, inf, log10

from truss.model.attachments import Attachment, Host
from truss.model.frame import Frame
from truss.model.lumps import Lump, LumpSize
from truss.model.restraint import Restraints

LOCK = 1e4  # A stiffness of this times the frequency times a lump's viscosity all but locks it.


class Lock(Attachment):
    """A `stiffness` on the motion of one `lump` of another attachment."""

    VARIABLE_KEYS = ("stiffness",)

    part: Attachment
    lump: int
    stiffness: float

    @property
    def attached_to(self) -> tuple[str, ...]:
        """The joints of its part."""
        return self.part.attached_to

    @property
    def sizes(self) -> list[LumpSize]:
        """Its stiffness."""
        return [LumpSize(stiffness=self.stiffness)]

    def lumps(self, frame: Host, restraints: Restraints) -> list[Lump]:
        """One, beside that which it locks."""
        [size] = self.sizes
        return [self.part.lumps(frame, restraints)[self.lump]._replace(size=size)]


def locked_variants(frame: Frame, frequency_hz: float) -> list[Frame]:
    """The frame with its most viscous lumps locked, then with the next most viscous too, and so on.

    A mode is lightly damped only if each viscous lump is nearly free or nearly locked in it.
    """
    sizes = [size for attached in frame.attachments for size in attached.part.sizes]
    decades = {floor(log10(size.viscosity)) for size in sizes if size.viscosity}
    return [with_locks(frame, decade, frequency_hz) for decade in sorted(decades)]


def with_locks(frame: Frame, decade: float = inf, frequency_hz: float = 0.0) -> Frame:
    """The frame with a lock on each lump that may be viscous. Those on less than 10^`decade` have no stiffness."""
    tables: dict[str, tuple[Attachment, ...]] = {}
    for table, _, part in frame.attachments:
        any_design = part.at_unit_values()  # So that all designs have the same locks.
        for lump, (size, possible) in enumerate(zip(part.sizes, any_design.sizes, strict=True)):
            if possible.viscosity:
                is_locked = size.viscosity and log10(size.viscosity) >= decade
                stiffness = LOCK * frequency_hz * size.viscosity if is_locked else 0.0
                lock = Lock.model_construct(part=any_design, lump=lump, stiffness=stiffness)
                tables[table] = *tables.get(table, getattr(frame, table)), lock
    return frame.model_copy(update=tables) if tables else frame
