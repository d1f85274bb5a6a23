"""What every measure's calls have in common: Ctrl-C, limits, and NumPy's error settings."""

import _thread

import numpy as np
import pytest

import truss
from tests.truss.beams import random_frame

FRAME = random_frame(0, 2)


class Interrupting(truss.TotalMass):
    """Presses Ctrl-C at its first geometry."""

    calls = 0

    def _value(self, xy, values):
        self.calls += 1
        if self.calls == 1:
            _thread.interrupt_main()
        return super()._value(xy, values)


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_batch(threads):
    measure = Interrupting(FRAME)
    count = 1_000_000
    with pytest.raises(KeyboardInterrupt):
        measure(np.broadcast_to(FRAME.xy, (count, *FRAME.xy.shape)), threads=threads)
    assert measure.calls < count / 16  # Not even one chunk was finished.


@pytest.mark.parametrize("over", ["mean", "worst"])
@pytest.mark.parametrize("damping", [{"loss_factor": 0.02}, {"modal_ratio": 0.01}])
def test_too_much_work_is_refused_when_the_measure_is_made(damping, over):
    with pytest.raises(truss.ModelError, match="limit"):
        truss.BandEnergy(truss.boom(bays=3).replace(damping=damping), "J6-J7", (150, 1e7), over=over)


def test_numpy_may_be_told_to_raise():
    values = {("sections", "tube", "diameter"): 0.055}
    makers = [
        lambda: truss.BandResponse(FRAME, "stress", {"member": "m0", "at": 0.5}, (40, 90), over="worst"),
        lambda: truss.BandEnergy(FRAME.replace(damping={}), "m1", (40, 90)).held(),
        lambda: truss.StaticResponse(FRAME, "stress", case="static"),
        lambda: truss.NaturalFrequency(FRAME),
        lambda: truss.TotalMass(FRAME),
    ]
    for make in makers:
        with np.errstate(all="raise"):
            found = make().sensitivities(values=values)
        assert found.by_parameter == pytest.approx(make().sensitivities(values=values).by_parameter)
