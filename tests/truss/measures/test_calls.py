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


@pytest.mark.parametrize(("quantity", "points"), [("energy", "m1"), ("stress", {"member": "m0", "at": 0.5})])
def test_batches_match_single_calls(quantity, points):
    measure = truss.BandResponse(FRAME, quantity, points, (40, 90), rtol=0.1)
    xy = FRAME.xy + np.random.default_rng(0).uniform(-0.02, 0.02, (11, *FRAME.xy.shape))
    xy[3] *= 8  # It outgrows the usual mesh.
    hertz = np.linspace(30, 200, 11)
    singly = [measure.sensitivities(one) for one in xy]
    for threads in (1, 2):
        values, gradients = measure.value_and_gradient(xy, threads=threads)
        np.testing.assert_array_equal(values, [found.value for found in singly])
        np.testing.assert_array_equal(gradients, [found.by_xy for found in singly])
    np.testing.assert_array_equal(measure.spectrum(hertz, xy), [measure.spectrum(hertz, one) for one in xy])
    assert measure.spectrum(hertz, xy[:0]).shape == (0, 11)
    assert measure.value_and_gradient(xy[:0])[1].shape == xy[:0].shape


@pytest.mark.parametrize("dimension", [2, 3])
def test_the_gradient_by_coordinates_alone_matches_the_general_one(dimension):
    measure = truss.BandEnergy(random_frame(1, dimension), "m1", (40, 400), rtol=0.1)
    values = {("sections", "tube", "diameter"): 0.055}
    general = measure.sensitivities(values=values).by_xy
    _, gradient = measure.value_and_gradient(values=values)
    np.testing.assert_allclose(gradient, general, atol=1e-9 * abs(general).max())
