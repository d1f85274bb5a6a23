"""A natural frequency of a design."""

from numpy.typing import NDArray

from truss.backends.arithmetic import default_arithmetic
from truss.backends.exact.limits import MAX_MODES
from truss.backends.exact.modes import ModeFinder
from truss.errors import whole_number
from truss.measures.measure import Measure, Sensitivities, Values
from truss.model.frame import Frame


class NaturalFrequency(Measure):
    """An undamped natural frequency, in hertz.

    A repeated frequency has no gradient. The one returned is then that of one of its modes.

    Parameters
    ----------
    frame
        The frame. Its damping and loads play no part.
    mode
        Which one: 1 is the lowest that is not zero.
    """

    @default_arithmetic
    def __init__(self, frame: Frame, mode: int = 1) -> None:
        super().__init__(frame)
        self.mode = whole_number("mode", mode, 1, MAX_MODES)
        self._finder = ModeFinder(frame)

    def _value(self, xy: NDArray, values: Values) -> float:
        mode = self._finder.elastic_mode(self._moved(xy, values), self.mode, with_shapes=False)
        return float(mode.frequencies_hz[0])

    def _sensitivities(self, xy: NDArray, values: Values) -> Sensitivities:
        mode = self._finder.elastic_mode(self._moved(xy, values), self.mode, with_shapes=True)
        by_xy, by_property = self._finder.gradient(mode, by_properties=bool(values))
        return Sensitivities(float(mode.frequencies_hz[0]), by_xy, self._finder.properties.chain(values, by_property))
