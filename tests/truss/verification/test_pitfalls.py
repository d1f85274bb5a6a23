"""Inputs on which other frame programs have failed, restated from public reports. Each names its report."""

from math import cos, pi, radians, sin, sqrt

import numpy as np
import pytest
from scipy import linalg

import truss
from tests.truss.random_frames import random_frame
from tests.truss.unit_beam import CANTILEVER_HZ, EA, EI, FREE_HZ, MASS, PINNED_HZ, PLANE, ROUND, beam
from tests.truss.verification.published import chains

TIP = [{"joint": "B", "fy": 1}]
UNEQUAL = ROUND | {"EIy": 3 * EI}


@pytest.mark.parametrize(("metre", "newton"), [(1, 1), (1e3, 1), (1 / 0.0254, 1 / 4.4482216152605)])
def test_any_consistent_units(metre, newton):
    """OpenSeesPyDoc 324."""
    kilogram = newton / metre
    section = {"EA": EA * newton, "EI": EI * newton * metre**2, "mass_per_length": MASS * kilogram / metre}
    check = truss.check_frame(beam((metre, 0), section))
    assert check.frequencies_hz[0] == pytest.approx(38.337, abs=5e-4)
    assert check.frequencies_hz[0] == pytest.approx(CANTILEVER_HZ, rel=1e-9)
    assert check.total_mass == pytest.approx(MASS * kilogram)


def test_a_negative_mass_is_refused_by_its_joint():
    """Portwood Digital, 2022."""
    with pytest.raises(truss.ModelError, match="joint 'B'"):
        beam(masses=[{"joint": "B", "mass": -1}])


def test_mass_on_a_support_counts_in_the_total():
    """ModalAnalysis-OpenSeesPy 3."""
    assert truss.check_frame(beam(masses=[{"joint": "A", "mass": 10}])).total_mass == pytest.approx(12.74)


def test_a_ratio_and_twice_that_loss_factor_give_one_peak():
    """vibration_toolbox 62."""
    by_ratio = truss.modal_response(beam(damping={"modal_ratio": 0.01}, forces=TIP), [CANTILEVER_HZ])
    by_loss = truss.harmonic_response(beam(damping={"loss_factor": 0.02}, forces=TIP), [CANTILEVER_HZ])
    peak = 4 / (MASS * 0.02 * (2 * pi * CANTILEVER_HZ) ** 2)
    assert [abs(r.displacement("B")[0, 1]) for r in (by_ratio, by_loss)] == pytest.approx([peak, peak], rel=1e-4)
    with pytest.raises(truss.ModelError, match="bare number"):
        beam(damping=0.02)


@pytest.mark.parametrize("hertz", [150, 250])
def test_rayleigh_damping_has_the_ratio_asked_for(hertz):
    """stabileo 144."""
    stiffness = (2 * pi * hertz) ** 2
    oscillator = truss.Frame(
        joints={"B": (0, 0)},
        supports={"B": ["ux"]},
        masses=[{"joint": "B", "mass": 1}],
        springs=[{"joint": "B", "dof": "uy", "stiffness": stiffness}],
        damping={"rayleigh": {"ratios": [0.02, 0.02], "frequencies_hz": [150, 250]}},
        forces=TIP,
    )
    amplification = stiffness * truss.harmonic_response(oscillator, [hertz]).displacement("B")[0, 1]
    assert amplification == pytest.approx(1 / (2j * 0.02))


def test_a_doubled_force(tmp_path):
    """ross 906: the response doubles, the energy quadruples and the transfer function stays."""
    pyuff = pytest.importorskip("pyuff")
    found = []
    for force in (1, 2):
        frame = beam(damping={"loss_factor": 0.02}, forces=[{"joint": "B", "fy": force}])
        response = truss.harmonic_response(frame, [20, 50])
        truss.write_uff(frame, tmp_path / "tip.uff", modes=0, frequencies_hz=[20, 50], joints=["B"])
        function = next(s for s in pyuff.UFF(str(tmp_path / "tip.uff")).read_sets() if s.get("rsp_dir") == 2)
        assert (function["ordinate_axis_lab"], function["orddenom_axis_lab"]) == ("Displacement", "Force")
        found.append([response.displacement("B")[:, 1], response.energy("AB"), function["data"]])
    assert np.divide(found[1], found[0]) == pytest.approx(np.array([[2, 2], [4, 4], [1, 1]]))


def test_an_undamped_resonance_is_named():
    """OpenSees 498."""
    frame = beam(forces=TIP)
    with pytest.raises(truss.ModelError, match="resonance"):
        truss.harmonic_response(frame, truss.natural_frequencies(frame, 1))


def test_pin_hinge_and_roller_in_a_line_are_a_mechanism():
    """Pynite 275."""
    members = chains("A B", release_end="pinned") | chains("B C")
    joints = {"A": (0, 0), "B": (1, 0), "C": (2, 0)}
    frame = beam(joints=joints, members=members, supports={"A": "pinned", "C": ["uy"]}, forces=TIP)
    with pytest.raises(truss.ModelError, match="joint 'B' can move in uy"):
        truss.static_response(frame)


def test_a_beam_held_only_in_translation_twists():
    """Pynite 157."""
    frame = beam((1, 0, 0), supports={"A": "pinned", "B": "pinned"}, forces=[{"member": "AB", "at": 0.5, "fy": 1}])
    with pytest.raises(truss.ModelError, match="twist in rx"):
        truss.static_response(frame)


def test_a_pin_jointed_triangle():
    """Pynite 94."""
    frame = beam(
        joints={"A": (0, 0), "C": (1, 0), "B": (0.5, sqrt(0.75))},
        members=chains("A B C A", release_start="pinned", release_end="pinned"),
        supports={"A": "pinned", "C": ["uy"]},
        forces=TIP,
    )
    assert truss.static_response(frame).displacement("B")[1] == pytest.approx(0.75 / EA, rel=1e-9, abs=0)
    assert truss.natural_frequencies(frame, 3) == pytest.approx([PINNED_HZ] * 3, rel=0.02)


def two_cantilevers(second_root, **tables):
    joints = {"A": (0, 0), "B": (1, 0), "C": second_root, "D": (1, 0) if second_root[0] else (1, 1)}
    return beam(joints=joints, members=chains("A B", "C D"), supports={"A": "clamped", "C": "clamped"}, **tables)


def test_coincident_joints_stay_apart_and_are_pointed_out():
    """Pynite 122."""
    check = truss.check_frame(two_cantilevers((2, 0)))
    assert check.frequencies_hz[:2] == pytest.approx([CANTILEVER_HZ] * 2)
    assert [finding[:2] for finding in check.findings] == [("coincident joints", ("B", "D"))]


def test_a_spring_may_join_coincident_joints_but_a_beam_may_not():
    """gidopensees 86."""
    tip = 3 * EI
    frame = two_cantilevers((2, 0), springs=[{"joints": ["B", "D"], "dof": "uy", "stiffness": tip}], forces=TIP)
    assert truss.static_response(frame).displacement("B")[1] == pytest.approx(1 / (1.5 * tip))
    with pytest.raises(truss.ModelError, match="B-D"):
        frame.replace(members=chains("A B D C"))


@pytest.mark.parametrize(
    ("end", "y_axis"),
    [
        ((1, 0, 0), (0, 1, 0)),
        ((0, 1, 0), (0, 0, 1)),
        ((0, 0, 1), (1, 0, 0)),
        ((1e-9, 0, 1), (0, 1, 0)),
        ((1e-9, 1, 0), (1, 0, 0)),
    ],
)
def test_a_cantilever_along_any_axis(end, y_axis):
    """BriefFiniteElement.Net 96."""
    modes = truss.natural_modes(beam(end, UNEQUAL, {"y_axis": y_axis}), 2)
    assert modes.frequencies_hz == pytest.approx([CANTILEVER_HZ, sqrt(3) * CANTILEVER_HZ], rel=1e-9)
    assert np.abs(modes.displacement("B")[0, :3]) == pytest.approx(2 / sqrt(MASS) * np.array(y_axis), abs=1e-7)


@pytest.mark.parametrize("degrees", [37, 90])
def test_a_frame_turned_in_plan(degrees):
    """stabileo 63."""

    def vertical_response(angle):
        x, y = cos(angle), sin(angle)
        frame = beam(
            (x, y, 0),
            UNEQUAL,
            joints={"A": (0, 0, 0), "C": (x, y, 0), "B": (x - y, y + x, 0)},
            members=chains("A C B", y_axis=(0, 0, 1)),
            forces=[{"joint": "B", "fz": 1}],
        )
        return truss.harmonic_response(frame, [0, 30, 300]).displacement("B")[:, 2]

    np.testing.assert_allclose(vertical_response(radians(degrees)), vertical_response(0), rtol=1e-9)
    with pytest.raises(truss.ModelError, match="AB: y_axis lies along"):
        beam((1, 0, 0), UNEQUAL, {"y_axis": (2, 0, 0)})


def test_a_plane_frame_modelled_in_space():
    """Kratos 14096."""
    plane = truss.boom(bays=2)
    space = plane.replace(sections={"beam": ROUND}, joints={name: (*xy, 0) for name, xy in plane.joints.items()})
    modes = truss.natural_modes(space, below_hz=250)
    in_plane = np.abs(modes.joint_displacements[:, :, 2:5]).max(axis=(1, 2)) < 1e-8
    assert modes.frequencies_hz[in_plane] == pytest.approx(truss.natural_frequencies(plane, below_hz=250), rel=1e-9)


def test_an_open_section_twists_with_its_polar_inertia():
    """Kratos 5254."""
    E, G, density, Iy, Iz, J = 2.1e11, 8.1e10, 7850, 1.42e-6, 1.943e-5, 7e-8
    section = {"E": E, "G": G, "density": density, "A": 2.85e-3, "Iy": Iy, "Iz": Iz, "J": J}
    frequency = truss.natural_frequencies(beam((1, 0, 0), section, {"y_axis": (0, 1, 0)}), 1)
    assert frequency == pytest.approx([sqrt(G * J / (density * (Iy + Iz))) / 4], rel=1e-9)


def test_timoshenko_beams_slender_and_stocky():
    """EasyBeam 8."""

    def first_frequency(radius_of_gyration):
        stretch = EI / radius_of_gyration**2
        section = PLANE | {"EA": stretch, "kGA": stretch / 3, "theory": "timoshenko"}
        return truss.natural_frequencies(beam(section=section, supports={"A": "pinned", "B": "pinned"}), 1)[0]

    assert first_frequency(1e-3) == pytest.approx(PINNED_HZ, rel=3e-5)
    stockiness = (pi * 0.1) ** 2
    squared_ratio = np.roots([3 * stockiness**2, -(1 + 4 * stockiness), 1]).min()
    assert first_frequency(0.1) == pytest.approx(PINNED_HZ * sqrt(squared_ratio), rel=1e-9)


def test_a_free_round_beam():
    """FEMaster 49."""
    frequencies = truss.natural_frequencies(beam((1, 0, 0), supports={}), 8)
    assert frequencies == pytest.approx([0] * 6 + [FREE_HZ] * 2, rel=1e-9)
    assert frequencies[6] == pytest.approx(243.947, abs=5e-4)


def test_a_free_beam_accelerates_as_a_mass():
    """ross 1185."""
    frame = beam(supports={}, forces=[{"member": "AB", "at": 0.5, "fy": 1}])
    accelerance = truss.harmonic_response(frame, [1e-4, 1e-2]).acceleration(member="AB", at=0.5)[:, 1]
    assert accelerance == pytest.approx([1 / MASS] * 2, rel=1e-7)


def test_no_energy_reaches_a_separate_structure():
    """OpenSees 1293."""
    frame = two_cantilevers((0, 1), forces=TIP, damping={"loss_factor": 0.02})
    exact = truss.harmonic_response(frame, [20, 38, 60])
    assert not exact.energy("C-D").any()
    assert exact.energy("A-B").all()
    modal = truss.modal_response(frame.replace(damping={"modal_ratio": 0.01}), [20, 38, 60])
    assert np.all(modal.energy("C-D") < 1e-20 * modal.energy("A-B"))
    with pytest.raises(truss.ModelError, match="would always be zero"):
        truss.BandEnergy(frame, "C-D", [20, 60])


@pytest.mark.parametrize("supports", [{}, {"A": "clamped"}])
@pytest.mark.parametrize("route", ["exact", "dense", "sparse"])
def test_modes_are_mass_normalised_by_any_route(route, supports):
    """OpenSees 184. A round beam repeats its bending roots, and a free one its zeros."""
    frame = beam((0.6, 0, 0.8), supports=supports)
    if route == "exact":
        modes = truss.natural_modes(frame, 10)
    else:
        modes = truss.FiniteElements(frame, 4 if route == "dense" else 96).natural_modes(10)
    nodes, weights = np.polynomial.legendre.leggauss(4)
    at = ((np.arange(96)[:, None] + (1 + nodes) / 2) / 96).ravel()
    shapes = modes.displacement(member="AB", at=at)
    fields = np.dstack([shapes[..., :3], sqrt(2 * EI / EA) * shapes[..., 3:] @ [0.6, 0, 0.8]])
    products = MASS * np.einsum("ipd,jpd,p->ij", fields, fields, np.tile(weights, 96) / 192)
    np.testing.assert_allclose(products, np.eye(10), atol=1e-8)


def test_a_massless_beam_has_only_two_modes():
    """OpenSees 1604."""
    frame = beam(section=PLANE | {"mass_per_length": 0}, masses=[{"joint": "B", "mass": 1}])
    for solve in (
        lambda count: truss.natural_frequencies(frame, count),
        truss.FiniteElements(frame).natural_frequencies,
    ):
        with pytest.warns(UserWarning, match="only 2 modes exist"):
            assert solve(5) == pytest.approx([31.26, 1330.3], rel=5e-5)


def test_exported_matrices_and_their_map():
    """pymapdl 288."""
    frame = random_frame(0, 2)
    mesh = truss.FiniteElements(frame, 3, bubbles=3)
    flexibilities, vectors = linalg.eigh(mesh.mass.toarray(), mesh.stiffness.toarray())
    exact = truss.natural_modes(frame, 4)
    assert flexibilities[:-5:-1] ** -0.5 / (2 * pi) == pytest.approx(exact.frequencies_hz, rel=1e-6)
    row = mesh.unknowns.index(truss.Unknown("uy", "J3"))
    assert abs(vectors[row, -1]) / sqrt(flexibilities[-1]) == pytest.approx(abs(exact.displacement("J3")[0, 1]))
