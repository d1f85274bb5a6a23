import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

import truss
from tests.truss.random_frames import random_frame
from tests.truss.unit_beam import beam

PINNED = {"A": "pinned", "B": "pinned"}
NOT_MATH = r"_$\frac{cost$"


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def line(ax, label):
    return next(line for line in ax.lines if line.get_label() == label).get_xydata()


@pytest.mark.parametrize("dimension", [2, 3])
def test_every_plot_of_a_frame_has_units(dimension):
    frame = random_frame(0, dimension)
    response = truss.harmonic_response(frame, [20, 50], "forces")
    for plot, subjects in [
        (truss.plot_frame, [frame]),
        (truss.plot_change, [frame, frame]),
        (truss.plot_shape, [response, 1]),
        (truss.plot_energy, [response]),
        (truss.plot_power_flow, [response, 0]),
    ]:
        given = plt.figure().add_subplot(projection="3d" if dimension == 3 else None)
        assert plot(*subjects, ax=given, unit="mm") is given
        assert [getattr(given, f"get_{axis}label")() for axis in "xyz"[:dimension]] == ["x (mm)", "y (mm)", "z (mm)"][
            :dimension
        ]
    given.figure.canvas.draw()
    assert {"Clamped", "Partly held", "Mass", "Spring", "Force", "Unbalance", "Base motion"} <= {
        *legend(truss.plot_frame(frame))
    }


def test_freedom_is_drawn_around_its_joint_and_names_stay_text():
    frame = beam(joints={"A": (0, 0), "B": (1, 0), NOT_MATH: (1, 1)})
    ax = truss.plot_frame(frame, freedom={"B": [[-0.1, 0.2], [0, 0.3]]}, highlight=["AB"])
    box = line(ax, "Freedom")
    np.testing.assert_allclose([np.nanmin(box, axis=0), np.nanmax(box, axis=0)], [[0.9, 0], [1.2, 0.3]])
    ax.figure.canvas.draw()
    assert NOT_MATH in [text.get_text() for text in ax.texts]
    with pytest.raises(ValueError, match="3d"):
        truss.plot_frame(beam((1, 0, 0)), ax)


def test_spectra_are_in_decibels_with_their_bands_shaded():
    ax = truss.plot_spectra([1, 2, 3], {NOT_MATH: [1, 100, 0], "b": [1j, 100, 1]}, band_hz=[[1, 1.5], [2, 3]])
    ax.figure.canvas.draw()
    np.testing.assert_allclose([curve.get_ydata() for curve in ax.lines], [[0, 20, np.nan], [0, 40, 0]])
    assert [(patch.get_x(), patch.get_width()) for patch in ax.patches] == [(1, 0.5), (2, 1)]
    assert legend(ax) == [NOT_MATH, "b"]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Frequency (Hz)", "Energy (dB re 1 J)")


def test_a_mode_is_drawn_with_its_true_curve():
    ax = truss.plot_shape(truss.natural_modes(beam(supports=PINNED), 3), 2, scale=np.sqrt(2.74 / 2))
    x, y = ax.lines[-2].get_xydata()[:-1].T
    np.testing.assert_allclose(np.abs(y), np.abs(np.sin(3 * np.pi * x)), atol=1e-8)
    assert len(x) > 30
    assert ax.get_title() == "Mode 3 at 968.52 Hz"


def test_an_operating_shape_is_drawn_at_its_peak_and_animated(tmp_path):
    frame = beam(supports=PINNED, damping={"loss_factor": 0.01}, forces=[{"member": "AB", "at": 0.5, "fy": 1}])
    response, ax = truss.harmonic_response(frame, [107.613]), plt.figure(figsize=(2, 2)).gca()
    animation = truss.animate_shape(response, ax=ax, scale=1, steps=3)
    peak = abs(response.displacement(member="AB", at=0.5)[0, 1])
    assert np.nanmax(np.abs(ax.lines[-2].get_ydata())) == pytest.approx(peak, rel=1e-3)
    truss.animate_shape(response, ax=plt.figure(figsize=(2, 2)).gca(), steps=3).save(
        tmp_path / "a.gif", writer="pillow"
    )
    animation.save(tmp_path / "b.gif", writer="pillow")
    assert np.nanmax(np.abs(ax.lines[-2].get_ydata())) == pytest.approx(peak / 2, rel=1e-3)
    with Image.open(tmp_path / "a.gif") as picture:
        assert picture.n_frames > 1


def test_colours_show_energy_and_arrows_lead_away_from_the_force():
    frame = beam(damping={"mass_proportional": 20}, forces=[{"joint": "B", "fy": 1}])
    response = truss.harmonic_response(frame, np.linspace(20, 60, 401))
    mean = 10 * np.log10(truss.BandEnergy(frame, "AB", [20, 60])())
    assert truss.plot_energy(response).collections[0].get_array()[0] == pytest.approx(mean, abs=1e-3)
    assert truss.plot_power_flow(response).collections[-1].U[0] < 0
