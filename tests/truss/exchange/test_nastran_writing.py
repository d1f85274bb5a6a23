import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import truss
from tests.truss.random_frames import random_frame
from tests.truss.unit_beam import ROUND, beam
from truss.exchange.nastran.cards import DeckLine
from truss.exchange.nastran.syntax import parse
from truss.exchange.nastran.writing.draft import spell


def expressible(frame):
    """With loads in phase."""
    return frame.replace(
        forces=[load.replace(phase_deg=180, case="weight") for load in frame.forces],
        distributed_loads=[load.replace(phase_deg=0) for load in frame.distributed_loads],
    )


def assert_round_trip(frame, path, top_hz):
    notes = truss.write_nastran(frame, path, [0, top_hz])
    back = truss.read_nastran(path).frame
    exact = truss.natural_frequencies(frame, below_hz=top_hz)
    assert len(exact) > 1
    assert truss.natural_frequencies(back, len(exact)) == pytest.approx(exact, rel=1e-6)
    assert truss.FiniteElements(back, 1).natural_frequencies(len(exact)) == pytest.approx(exact, rel=1e-3)
    assert back.total_mass == pytest.approx(frame.total_mass, rel=1e-9)
    assert max(map(len, path.read_text().splitlines())) <= 80
    return back, notes


@settings(max_examples=5, phases=[Phase.generate])
@given(st.integers(0, 10_000), st.sampled_from([2, 3]), st.booleans(), st.floats(100, 300))
def test_any_frame_survives_the_round_trip(tmp_path_factory, seed, dimension, timoshenko, top_hz):
    frame = expressible(random_frame(seed, dimension, timoshenko))
    back, notes = assert_round_trip(frame, tmp_path_factory.mktemp("deck") / "frame.bdf", top_hz)
    assert [note.split("'")[1] for note in notes] == ["rotor", "shaken"]
    for case in ("weight", "spread"):
        before = truss.harmonic_response(frame, [80], case).joint_displacements
        after = truss.harmonic_response(back, [80], str(frame.cases.index(case) + 1)).joint_displacements
        assert np.linalg.norm(after[:, : len(frame.joints)] - before) < 1e-6 * np.linalg.norm(before)


@pytest.mark.parametrize(
    "frame",
    [
        truss.boom(bays=3),
        beam((0.6, 0, 0.8), supports={}),
        beam((1, 0, 0), ROUND | {"GJ": 20.0}),
        beam((1, 1, 1), ROUND | {"theory": "timoshenko", "kGA": 1e5}),
        beam(
            (1, 1, 0), {"E": 2e11, "G": 8e10, "density": 7800, "A": 1e-3, "Iy": 1e-7, "Iz": 1e-7, "J": 1e-9, "Ip": 5e-8}
        ),
        beam(
            joints={"A": (0, 0), "B": (1, 0), "C": (1, 1)},
            masses=[{"joint": "C", "mass": 1}],
            springs=[{"joints": ["B", "C"], "dof": "uy", "stiffness": 1e4}],
        ),
    ],
    ids=["boom", "free", "soft twist", "soft shear", "own Ip", "mass adrift"],
)
def test_special_frames_survive_the_round_trip(tmp_path, frame):
    assert_round_trip(frame, tmp_path / "frame.bdf", 400)


def test_without_a_band_the_mesh_suits_twenty_modes(tmp_path):
    frame = beam(damping={"modal_ratio": 0.03})
    truss.write_nastran(frame, tmp_path / "beam.bdf")
    back = truss.read_nastran(tmp_path / "beam.bdf").frame
    assert truss.FiniteElements(back, 1).natural_frequencies(20) == pytest.approx(
        truss.natural_frequencies(frame, 20), rel=1e-3
    )
    assert back.damping == frame.damping


def test_names_stay_in_comments(tmp_path):
    name = "é\nINCLUDE 'other.bdf'"
    frame = beam(joints={"A": (0, 0), name: (1, 0)}, members={name: {"joints": ("A", name), "section": "s"}})
    truss.write_nastran(frame, tmp_path / "beam.bdf", [0, 1])
    assert list(truss.read_nastran(tmp_path / "beam.bdf").frame.joints) == ["1", "2"]


def test_what_the_cards_cannot_state_is_refused(tmp_path):
    skew = beam(springs=[{"joints": ["A", "B"], "direction": [1, 1], "stiffness": 1, "carries_moment": False}])
    for frame, band, cause in [(skew, None, r"springs\[0\]"), (beam(), [0, 1e12], "limit")]:
        with pytest.raises(truss.ModelError, match=cause):
            truss.write_nastran(frame, tmp_path / "beam.bdf", band)
    assert not list(tmp_path.iterdir())


@given(st.floats(-1e30, 1e30).filter(lambda value: value == 0 or abs(value) > 1e-30))
def test_a_real_keeps_ten_digits_and_its_point(value):
    (card,) = parse(DeckLine("", 1, text) for text in spell("MAT1", 1, value).splitlines())
    assert "." in card.fields[1]
    assert card.real(1) == pytest.approx(value, rel=5e-10, abs=0)


@pytest.mark.parametrize(
    "keys",
    [{"dof": "uy"}, {"dof": "uy", "at": 0.2}, {"direction": [1, 2], "at": 1}, {"dof": "uy", "carries_moment": False}],
)
def test_a_link_between_offset_joints_keeps_or_drops_its_moment_as_it_did(tmp_path, keys):
    link = {"joints": ["B", "C"], **keys}
    frame = beam(
        joints={"A": (0, 0), "B": (1, 0), "C": (1.5, 0.1), "D": (2.5, 0.1)},
        members={"AB": {"joints": ("A", "B"), "section": "s"}, "CD": {"joints": ("C", "D"), "section": "s"}},
        supports={"A": "clamped", "D": "clamped"},
        springs=[link | {"stiffness": 1e5, "loss_factor": 0.1}],
        dashpots=[link | {"coefficient": 50}],
        forces=[{"joint": "B", "fy": 1}],
    )
    truss.write_nastran(frame, tmp_path / "link.bdf", [0, 1])
    back = truss.read_nastran(tmp_path / "link.bdf").frame
    before, after = (truss.harmonic_response(each, [30]).joint_displacements for each in (frame, back))
    np.testing.assert_allclose(after[:, :4], before, rtol=1e-8, atol=1e-16)


def test_units_survive_the_round_trip(tmp_path):
    truss.write_nastran(beam(units="mm-t-s"), tmp_path / "beam.bdf", [0, 1])
    assert truss.read_nastran(tmp_path / "beam.bdf").frame.units == "mm-t-s"
