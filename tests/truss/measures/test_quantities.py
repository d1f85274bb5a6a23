"""The table of quantities: points, units, and adding one."""

import numpy as np
import pytest

import truss
from tests.truss.beams import random_frame
from tests.truss.measures.differences import assert_slopes
from truss.measures.quantities import QUANTITIES
from truss.measures.quantities.vectors import Motion
from truss.model.units import UNIT_SYSTEMS

BAND = (60, 140)
FRAME = random_frame(0, 2, attachments=False)


class Jerk(Motion):
    name = "jerk"
    omega_power = 6
    per_time = "/s³"

    def vector(self, response, point):
        acceleration = response.acceleration(point.joint, member=point.member, at=point.at)
        return 2j * np.pi * response.frequencies_hz[:, None] * acceleration


def test_a_new_quantity_is_a_class_and_a_line(monkeypatch):
    monkeypatch.setitem(QUANTITIES, "jerk", Jerk())
    hertz = np.array([70.0, 90.0])
    jerk = truss.BandResponse(FRAME, "jerk", "j3", BAND)
    acceleration = truss.BandResponse(FRAME, "acceleration", "j3", BAND)
    np.testing.assert_allclose(jerk.spectrum(hertz), (2 * np.pi * hertz) ** 2 * acceleration.spectrum(hertz))
    assert truss.ClassicalBandResponse(FRAME, "jerk", "j3", BAND)() == pytest.approx(jerk(), rel=2e-4)
    assert_slopes(truss.BandResponse(FRAME, "jerk", "j3", BAND, over="worst"), step=1e-5)


@pytest.mark.parametrize(
    ("quantity", "dof", "unit"),
    [
        ("energy", None, "mJ"),
        ("displacement", "rz", "rad"),
        ("velocity", None, "mm/s"),
        ("acceleration", "uy", "mm/s²"),
        ("reaction", "mz", "N·mm"),
        ("force", "fx", "N"),
        ("stress", None, "MPa"),
        ("absolute_power", None, "mW"),
    ],
)
def test_units(quantity, dof, unit):
    assert QUANTITIES[quantity].unit(UNIT_SYSTEMS["mm-t-s"], dof) == unit


@pytest.mark.parametrize(
    ("quantity", "points", "units"),
    [
        ("displacement", [{"joint": "j2", "dof": "ux"}, {"joint": "j2", "dof": "rz"}], "m and in rad"),
        ("displacement", [{"joint": "j2", "dof": "rz"}, "j3"], "rad and in m"),
        ("reaction", ["j0", {"joint": "j0", "dof": "mz"}], "N and in N·m"),
    ],
)
def test_unlike_units_are_not_added(quantity, points, units):
    with pytest.raises(truss.ModelError, match=f"in {units} cannot be added"):
        truss.BandResponse(FRAME, quantity, points, BAND)
    with pytest.raises(truss.ModelError, match=f"in {units} cannot be added"):
        truss.StaticResponse(FRAME, quantity, points)


def test_a_joints_name_is_a_point():
    by_table = truss.StaticResponse(FRAME, "displacement", [{"joint": "j2"}, truss.Point(joint="j3")])
    assert truss.StaticResponse(FRAME, "displacement", ["j2", "j3"])() == by_table()
    with pytest.raises(truss.ModelError, match="unknown joint 'j9'"):
        truss.StaticResponse(FRAME, "displacement", "j9")


def test_amplitudes_by_direction():
    response = truss.harmonic_response(FRAME, [80])
    everything = QUANTITIES["reaction"].amplitudes(response, truss.Point(joint="j0"))
    assert list(everything) == ["fx", "fy", "mz"]
    moment = QUANTITIES["reaction"].amplitudes(response, truss.Point(joint="j0", dof="mz"))
    assert moment == {"mz": response.reaction("j0")[:, 2]}
