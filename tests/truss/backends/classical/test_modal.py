import pickle
from math import pi

import numpy as np
import pytest
from scipy.integrate import quad

import truss
from tests.truss.unit_beam import CANTILEVER_HZ, EI, MASS, PINNED_HZ, beam

RATIO, AT = 0.03, 0.3
HERTZ = np.array([0.0, 40.0, PINNED_HZ, 700.0])


def pinned(damping=None, **loads):
    loads = loads or {"forces": [{"member": "AB", "at": AT, "fy": 1}]}
    return beam(supports={"A": "pinned", "B": "pinned"}, damping=damping or {"modal_ratio": RATIO}, **loads)


def amplitudes(hertz, modes):
    """The pinned beam's sine series: each mode's amplitude per unit of modal force."""
    natural, omega = 2 * pi * PINNED_HZ * modes**2, 2 * pi * np.reshape(hertz, (-1, 1))
    return 2 / MASS / (natural**2 - omega**2 + 2j * RATIO * natural * omega)


@pytest.mark.parametrize("rtol", [1e-3, 1e-6])
def test_the_sum_meets_its_tolerance(rtol):
    n = np.arange(1.0, 3000)
    series = amplitudes(HERTZ, n) @ (np.sin(n * pi * AT) * np.sin(n * pi * 0.8))
    response = truss.modal_response(pinned(), HERTZ, rtol=rtol)
    np.testing.assert_allclose(response.displacement(member="AB", at=0.8)[:, 1], series, rtol=rtol)


def test_a_stated_number_of_modes_is_summed_with_no_correction():
    n = np.array([1.0, 2.0])
    series = amplitudes(HERTZ, n) @ (np.sin(n * pi * AT) * np.sin(n * pi * 0.8))
    response = truss.modal_response(pinned({"modal_ratio": RATIO, "modes": 2}), HERTZ)
    np.testing.assert_allclose(response.displacement(member="AB", at=0.8)[:, 1], series, rtol=1e-4)


def test_a_repeated_root_is_not_cut_in_two():
    frame = beam((1, 0, 0), damping={"modal_ratio": RATIO, "modes": 1}, forces=[{"joint": "B", "fy": 3, "fz": 4}])
    tip = truss.modal_response(frame, [0.0]).displacement("B")[0, 1:3]
    np.testing.assert_allclose(tip, np.array([3, 4]) * 4 / (MASS * (2 * pi * CANTILEVER_HZ) ** 2), rtol=1e-4)


def test_base_motion_is_damped_relative_to_the_base_and_reactions_are_elastic():
    n, hertz = np.arange(1.0, 200_000, 2), HERTZ[1:]
    relative = amplitudes(hertz, n) * -2 * MASS / (n * pi)
    response = truss.modal_response(pinned(base_motions=[{"dof": "uy", "acceleration": 1}]), hertz, rtol=1e-5)
    middle = 1 - (2 * pi * hertz) ** 2 * (relative @ np.sin(n * pi / 2))
    np.testing.assert_allclose(response.acceleration(member="AB", at=0.5)[:, 1], middle, rtol=1e-5)
    shear = relative @ (-MASS * (2 * pi * PINNED_HZ * n**2) ** 2 / (n * pi))
    np.testing.assert_allclose(response.reaction("A")[:, 1], shear, rtol=1e-4)


def test_a_modal_ratio_adds_to_a_dashpot():
    """Against the sine series, with the dashpot's force fed back through it."""
    n, coefficient, hertz = np.arange(1.0, 3000), 200, HERTZ[1:]
    frame = truss.Frame(
        sections=pinned().sections,
        joints={"A": (0, 0), "M": (AT, 0), "B": (1, 0)},
        members={pair: {"joints": tuple(pair), "section": "s"} for pair in ("AM", "MB")},
        supports=pinned().supports,
        damping={"modal_ratio": RATIO},
        dashpots=[{"joint": "M", "dof": "uy", "coefficient": coefficient}],
        forces=[{"joint": "M", "fy": 1}],
    )
    receptance = amplitudes(hertz, n) @ np.sin(n * pi * AT) ** 2
    expected = receptance / (1 + 2j * pi * hertz * coefficient * receptance)
    np.testing.assert_allclose(truss.modal_response(frame, hertz).displacement("M")[:, 1], expected, rtol=1e-4)


def test_band_energy_with_a_modal_ratio():
    n = np.arange(1.0, 200)

    def energy(hertz):
        return (2 * pi * hertz) ** 2 * MASS / 4 * np.sum(np.abs(amplitudes(hertz, n) * np.sin(n * pi * AT)) ** 2)

    for low in (0, 50):
        mean = quad(energy, low, 500, points=[PINNED_HZ, 4 * PINNED_HZ], epsabs=0)[0] / (500 - low)
        assert truss.ClassicalBandEnergy(pinned(), "AB", [low, 500])() == pytest.approx(mean, rel=1e-4, abs=0)


def test_the_booms_band_energy_by_modes_and_on_meshes():
    def energy(elements):
        return truss.ClassicalBandEnergy(truss.boom(), "J20-J21", [150, 250], elements=elements)()

    modal, coarse, fine = (abs(energy(elements) / 3.15117e-7 - 1) for elements in (None, 2, 4))
    assert modal < 1e-4
    assert fine < coarse / 10 < 0.01


def test_a_measure_is_called_like_the_exact_one():
    frame = pinned({"loss_factor": 0.05})
    measure = pickle.loads(pickle.dumps(truss.ClassicalBandEnergy(frame, "AB", [50, 200], elements=10)))
    exact, xy, values = (
        truss.BandEnergy(frame, "AB", [50, 200]),
        [frame.xy, 1.1 * frame.xy],
        {("sections", "s", "EI"): 2e4},
    )
    np.testing.assert_allclose(measure(xy, values), exact(xy, values), rtol=1e-3)
    np.testing.assert_allclose(measure.spectrum([60, 90], xy), exact.spectrum([60, 90], xy), rtol=1e-3)
    assert len(measure.with_rtol(1e-8).frequencies_hz) > len(measure.frequencies_hz)
    assert measure.held()() == measure()
    with pytest.raises(truss.ModelError, match="no gradients"):
        measure.value_and_gradient()


def test_an_undamped_band_is_refused():
    with pytest.raises(truss.ModelError, match="no damping"):
        truss.ClassicalBandEnergy(pinned({"loss_factor": 0}), "AB", [50, 200])


@pytest.mark.parametrize("at", [0.0, 1e-6, AT, 1.0])
def test_the_force_at_a_load_is_that_beyond_it(at):
    """Against the sine series, of which only the part that the static force lacks is summed."""
    n = np.arange(1.0, 20_000)
    hertz = HERTZ[:2]
    moving = (amplitudes(hertz, n) - amplitudes(0, n)) * np.sin(n * pi * at)
    static = -at if at < 1 else 0
    shear = static + moving @ (EI * (n * pi) ** 3 * np.cos(n * pi * at))
    frame = pinned(forces=[{"member": "AB", "at": at, "fy": 1}])
    responses = [truss.modal_response(frame, hertz), truss.FiniteElements(frame, 37).harmonic_response(hertz)]
    for response in responses:
        np.testing.assert_allclose(response.member_force("AB", at)[:, 1], shear, atol=2e-5)


def test_a_large_mesh_sums_the_modes_that_it_needs():
    n = np.arange(1.0, 3000)
    series = amplitudes(HERTZ, n) @ (np.sin(n * pi * AT) * np.sin(n * pi * 0.8))
    response = truss.FiniteElements(pinned(), 100, bubbles=6).harmonic_response(HERTZ)
    np.testing.assert_allclose(response.displacement(member="AB", at=0.8)[:, 1], series, rtol=1e-6)


@pytest.mark.parametrize("top_hz", [1e7, 1e15])
def test_a_huge_band_is_refused_by_its_limit(top_hz):
    frame = truss.boom().replace(damping={"modal_ratio": RATIO})
    with pytest.raises(truss.ModelError, match="limit of 1,000"):
        truss.modal_response(frame, [150, top_hz])
    with pytest.raises(truss.ModelError, match="limit of"):
        truss.ClassicalBandEnergy(frame, "J20-J21", [150, top_hz])
    with pytest.raises(truss.ModelError, match="limit of"):
        truss.modal_response(frame.replace(damping={"modal_ratio": RATIO, "modes": 30}), [top_hz])
