"""Where rounding, poles or quadrature could give a wrong number silently."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad

import truss
from tests.truss.beams import EA, EI, MASS, SECTION, frequency_at, line, tip_receptance

F = np.array([0.5, 38.0, 700])
CLAMPED_ROOT = 4.730040744862704
PROPPED_ROOT = 3.926602312047919
CANTILEVER_ROOT = 1.875104068711961


def tip_response(frame, frequencies_hz):
    tip = list(frame.joints)[-1]
    loaded = frame.replace(forces=[{"joint": tip, "fy": 1}])
    return truss.harmonic_response(loaded, frequencies_hz).displacement(tip)[:, 1]


@pytest.mark.parametrize("short", [1e-3, 1e-4, 1e-6, 1e-9])
@pytest.mark.parametrize("start", [0, 0.4, None])
def test_a_very_short_member(short, start):
    xs = sorted({0, 1, *((1 - short,) if start is None else (start, start + short))})
    assert_allclose(tip_response(line(xs, damping={"loss_factor": 0.01}), F), tip_receptance(F, 0.01), rtol=1e-8)
    assert_allclose(truss.natural_frequencies(line(xs), 1), frequency_at(CANTILEVER_ROOT), rtol=1e-9)
    static = truss.static_response(line(xs, forces=[{"joint": f"j{len(xs) - 1}", "fy": 1}]))
    # A shear force is a difference of moments over the length, which magnifies their rounding.
    assert_allclose([static.member_force(f"m{i}", 0.5)[1] for i in range(len(xs) - 1)], 1, rtol=1e-14 / short)


def test_a_member_that_becomes_very_short_and_a_force_beside_a_joint():
    damping = {"mass_proportional": 20}
    forces = [{"member": "m2", "at": 1 - 1e-9, "fy": 1}]
    frame = line([0, 0.3, 0.6, 1], damping=damping, forces=forces)
    whole = truss.BandEnergy(line(damping=damping, forces=[{"joint": "j1", "fy": 1}]), "m0", (20, 300))
    energy = truss.BandEnergy(frame, frame.members, (20, 300))
    assert_allclose(energy([[[0, 0], [0.3, 0], [x, 0], [1, 0]] for x in (0.6, 0.3 + 1e-7)]), whole(), rtol=1e-7)


@pytest.mark.parametrize("contrast", [1e8, 1e12, 1e16])
def test_a_nearly_rigid_member(contrast):
    stiff = {"EA": EA * contrast, "EI": EI * contrast, "mass_per_length": MASS}
    body = {"joint": "j1", "mass": MASS, "inertia": MASS / 12, "offset": (0.5, 0)}
    force = [{"joint": "j1", "fy": 1}]
    as_member, as_body = (
        truss.harmonic_response(frame, F[:2]).displacement("j1")
        for frame in (line([0, 1, 2], sections=[SECTION, stiff], forces=force), line(masses=[body], forces=force))
    )
    assert_allclose(as_member, as_body, rtol=1e-6, atol=1e-20)


def test_a_stiff_closed_loop():
    def frame(contrast):
        pairs = {"ab": "stiff", "bc": "stiff", "ca": "stiff", "oa": "soft"}
        return truss.Frame(
            sections={"soft": SECTION, "stiff": SECTION | {"EA": EA * contrast, "EI": EI * contrast}},
            joints={"o": (0, 0), "a": (1, 0), "b": (1.3, 0.4), "c": (1.5, -0.1)},
            members={pair: {"joints": tuple(pair), "section": section} for pair, section in pairs.items()},
            supports={"o": "clamped"},
        )

    assert_allclose(tip_response(frame(1e16), F), tip_response(frame(1e10), F), rtol=1e-7)


def test_a_beam_cut_into_a_thousand_members():
    frame = line(np.linspace(0, 1, 1001))
    assert_allclose(tip_response(frame, F), tip_receptance(F), rtol=1e-7)
    assert_allclose(truss.natural_frequencies(frame, 1), frequency_at(CANTILEVER_ROOT), rtol=1e-6)


@pytest.mark.parametrize("root", [CLAMPED_ROOT, PROPPED_ROOT, 2.365020372431352, np.pi, 7.853204624095838])
@pytest.mark.parametrize("distance", [0, 1e-13, 1e-10, 1e-7])
def test_undamped_poles_and_zero_pivots(root, distance):
    f = frequency_at([root]) * (1 + distance)
    tip = line(forces=[{"joint": "j1", "fy": 1}])
    response = truss.harmonic_response(tip, f)
    assert_allclose(response.displacement("j1")[:, 1], tip_receptance(f), rtol=1e-6, atol=1e-15)
    cut = truss.harmonic_response(line([0, 0.31, 1], forces=[{"joint": "j2", "fy": 1}]), f)
    assert_allclose(response.energy("m0"), cut.energy("m0") + cut.energy("m1"), rtol=1e-6)


@pytest.mark.parametrize(
    ("frame", "root"),
    [
        (line(forces=[{"joint": "j1", "fy": 1}]), CANTILEVER_ROOT),
        (line(supports={"j0": "clamped", "j1": "pinned"}, forces=[{"joint": "j1", "mz": 1}]), PROPPED_ROOT),
        (
            line(supports={"j0": "clamped", "j1": "clamped"}, distributed_loads=[{"member": "m0", "fy": 1}]),
            CLAMPED_ROOT,
        ),
    ],
)
def test_an_undamped_resonance_is_refused(frame, root):
    with pytest.raises(truss.ModelError, match="resonance with no damping"):
        truss.harmonic_response(frame, [10, frequency_at(root)])


def test_a_quiet_tip_keeps_its_digits():
    """Reciprocity swaps the loud end for the quiet one."""
    forces = [{"joint": "J2", "fy": 1, "case": "root"}, {"joint": "J800", "fy": 1, "case": "tip"}]
    root, tip = truss.harmonic_response(truss.boom(400).replace(forces=forces), 200, ["root", "tip"])
    far = root.displacement("J800")[0, 1]
    assert abs(far) < 1e-9 * abs(root.displacement("J2")[0, 1])
    assert_allclose(far, tip.displacement("J2")[0, 1], rtol=1e-9)


@pytest.mark.parametrize(("bays", "loss"), [(10, 0.3), (100, 0.1), (200, 0.3)])
def test_a_band_over_which_the_response_falls_steeply(bays, loss):
    frame = truss.boom(bays).replace(damping={"loss_factor": loss})
    energy = truss.BandEnergy(frame, list(frame.members)[-1], (20, 250))
    x, w = np.polynomial.legendre.leggauss(600)
    assert_allclose(energy(), energy.spectrum(135 + 115 * x) @ w / 2, rtol=1e-4)


@pytest.mark.parametrize(
    "tables",
    [
        {"dashpots": [{"joint": "j1", "dof": "uy", "coefficient": 30}]},
        {"dashpots": [{"joint": "j1", "dof": "uy", "coefficient": 1e5}]},
        {"dashpots": [{"joint": "j1", "dof": "uy", "coefficient": 30}], "damping": {"loss_factor": 0.01}},
        {"sections": [SECTION | {"loss_factor": 0.02}, SECTION]},
    ],
)
@pytest.mark.parametrize("x", [0.45, 0.783])  # The second is beside a node of the second mode, which barely decays.
def test_local_and_mixed_damping(tables, x):
    energy = truss.BandEnergy(line([0, 0.5, 1], forces=[{"joint": "j2", "fy": 1}], **tables), "m1", (10, 800))
    xy = np.array([[0, 0], [x, 0], [1, 0]])
    peaks = truss.natural_frequencies(energy.frame.moved(xy), below_hz=800)
    # Simpson's rule, on a grid that closes in on each undamped frequency.
    offsets = np.outer([-1, 1], np.logspace(-10, 0, 1500)).ravel()
    f = np.unique(np.r_[np.outer(peaks, 1 + offsets).ravel(), np.linspace(10, 800, 20000)].clip(10, 800))
    ends = energy.spectrum(f, xy)
    middles = energy.spectrum((f[1:] + f[:-1]) / 2, xy)
    expected = np.diff(f) @ (ends[1:] + 4 * middles + ends[:-1]) / 6 / 790
    assert_allclose([energy(xy), energy.held(xy)(xy)], expected, rtol=1e-4)


def test_a_mode_that_local_damping_misses_is_refused():
    frame = line(forces=[{"joint": "j1", "fy": 1}], dashpots=[{"joint": "j1", "dof": "ux", "coefficient": 30}])
    with pytest.raises(truss.ModelError, match=r"38\.33.* no damping"):
        truss.BandEnergy(frame, "m0", (10, 100))()


def test_a_sloping_spectral_density():
    density = truss.SpectralDensity(frequencies_hz=(20, 80, 350), density=(0.01, 0.04, 0.001))
    frame = line(forces=[{"joint": "j1", "fy": 1}], damping={"loss_factor": 0.02}, spectral_densities=[density])
    expected = quad(
        lambda f: density(f) * abs(tip_receptance(f, 0.02)) ** 2, 20, 350, points=[38, 80, 240], epsabs=0, limit=200
    )[0]
    assert_allclose(density(40), 0.02)
    assert_allclose(truss.BandResponse(frame, "displacement", {"joint": "j1"}, (5, 500))(), expected, rtol=1e-4)


@pytest.mark.parametrize("coefficient", [1e6, 1e8])
def test_a_weak_mode_behind_a_locked_dashpot(coefficient):
    def frame(*ends):
        tables = {
            "B": ({"dof": "uy", "coefficient": coefficient}, {"member": "AB", "at": 0.5, "fy": 1e-3}),
            "C": ({"dof": "ux", "coefficient": 200}, {"joint": "C", "fx": 1}),
        }
        return truss.Frame(
            sections={"beam": SECTION},
            joints={"A": (0, 0), "B": (1, 0), "C": (0, 1)},
            members={f"A{end}": {"joints": ("A", end), "section": "beam"} for end in ends},
            supports={"A": "clamped"},
            dashpots=[{"joint": end, **tables[end][0]} for end in ends],
            forces=[tables[end][1] for end in ends],
        )

    both, first, second = (
        truss.BandEnergy(f, f.members, (20, 220))() for f in (frame("B", "C"), frame("B"), frame("C"))
    )
    assert_allclose(both, first + second, rtol=1e-4)


@pytest.mark.parametrize("link", [1e-2, 1e-3])
def test_a_stiff_link_between_guided_joints(link):
    stiff = SECTION | {"EA": 1e6 * EA, "EI": 1e6 * EI}
    supports = {"j0": "clamped", "j1": ["ux"], "j2": ["ux"]}
    frame = line([0, 1, 1 + link, 2], supports, [SECTION, stiff, SECTION], forces=[{"joint": "j3", "fy": 1}])
    assert_allclose(truss.static_response(frame).member_force("m1", 0.5)[1], 1)
    assert_allclose(truss.StaticResponse(frame, "force", {"member": "m1", "at": 0, "dof": "fy"})(), 1)


def test_a_mode_that_nothing_drives_lies_beside_a_damped_one():
    def energy(ratio):
        frame = truss.Frame(
            sections={"beam": SECTION | {"EIy": ratio * EI, "GJ": EI}},
            joints={"A": (0, 0, 0), "B": (1, 0, 0)},
            members={"AB": {"joints": ("A", "B"), "section": "beam", "y_axis": (0, 1, 0)}},
            supports={"A": "clamped"},
            dashpots=[{"joint": "B", "dof": "uy", "coefficient": 30}],
            forces=[{"joint": "B", "fy": 1}],
        )
        return truss.BandEnergy(frame, "AB", (10, 300))()

    assert_allclose(energy(1 + 1e-9), energy(2), rtol=1e-4)
