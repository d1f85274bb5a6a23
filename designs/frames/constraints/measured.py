"""Limits on what the solver computes."""

from designs.frames.constraints.gauges import QuantityGauge
from designs.frames.constraints.limit import LimitScope, RangeLimit
from designs.frames.quantities.kinds import AboutQuantity
from designs.frames.quantities.quantity import QuantityEntry
from designs.frames.records import Side
from truss.model.frame import Frame


class QuantityLimit(AboutQuantity, RangeLimit):
    """Limits the size of any quantity. Over a band of harmonic loads, it holds at every frequency by default."""

    @property
    def label(self) -> str:
        """That of its quantity."""
        return self.quantity.label

    @property
    def quantities(self) -> list[QuantityEntry]:
        """Its quantity."""
        return [self.quantity]

    def gauge(self, scope: LimitScope, side: Side) -> QuantityGauge:
        """The quantity's size."""
        return QuantityGauge(self.quantity.meter(scope.frame, side), scope.design_map, self.quantity.IS_CHEAP)

    def check_in(self, frame: Frame) -> None:
        """Raise `ModelError` if its quantity names something that the frame lacks."""
        self.quantity.check_in(frame)
