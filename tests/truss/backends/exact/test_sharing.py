"""Moved and resized frames share their prepared equations, and no result can tell."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import truss
from tests.truss.random_frames import LOAD_CASES, random_frame
from truss.backends.exact import preparation
from truss.model.cache import BoundedCache

HERTZ = np.array([20.0, 75, 130])


def answers(frame, case=None):
    response = truss.harmonic_response(frame, HERTZ, case)
    return np.c_[response.joint_displacements.reshape(3, -1), response.member_force(next(iter(frame.members)), 0.3)]


def afresh(frame, case=None):
    preparation.SHARED.clear()
    return answers(truss.Frame(**frame.to_dict()), case)


def jittered(frame, seed, by=0.1):
    return frame.moved(frame.xy + np.random.default_rng(seed).uniform(-by, by, frame.xy.shape))


@pytest.fixture
def assemblies(monkeypatch):
    made = []

    def counted(*arguments, assemble=preparation.assemble):
        made.append(1)
        return assemble(*arguments)

    preparation.SHARED.clear()
    monkeypatch.setattr(preparation, "assemble", counted)
    return made


def test_designs_are_assembled_once(assemblies):
    boom = truss.boom(3)
    for seed in range(5):
        design = jittered(boom, seed, 0.25).moved(values={("sections", "beam", "EI"): 12e3 + seed})
        answers(truss.Frame(**design.to_dict()) if seed % 2 else design)
        truss.static_response(design)
    assert len(assemblies) == 2


@pytest.mark.parametrize("dimension", [2, 3])
def test_results_do_not_depend_on_what_was_solved_before(dimension):
    frame = random_frame(1, dimension)
    design = jittered(frame, 0, 0.02).moved(values={("masses", 0, "mass"): 2.0})
    for case in LOAD_CASES:
        answers(frame, case)
    shared = [answers(design, case) for case in LOAD_CASES]
    assert_array_equal(shared, [afresh(design, case) for case in LOAD_CASES])


@pytest.mark.parametrize(
    "changes",
    [
        {"damping": {"mass_proportional": 5}},
        {"damping": {"loss_factor": 0.1}},
        {"forces": [{"member": "J0-J2", "at": 0.5, "fy": 2}]},
        {"supports": {"J0": "clamped", "J1": "pinned"}},
        {"masses": [{"joint": "J3", "mass": 1}]},
        {"sections": {"beam": {"EA": 7e7, "EI": 1e4, "mass_per_length": 3, "loss_factor": 0.1}}},
        {"sections": {"beam": {"EA": 7e7, "EI": 1e4, "mass_per_length": 3, "kGA": 1e6, "theory": "timoshenko"}}},
    ],
)
def test_other_changes_are_noticed(changes):
    boom = truss.boom(1)
    answers(boom)
    changed = boom.replace(**changes)
    assert_array_equal(answers(changed), afresh(changed))


def test_pinned_members_that_come_into_line_are_noticed():
    pinned = {"section": "bar", "release_start": "pinned", "release_end": "pinned"}
    slides = {"release_start": ["uy", "rz"]}  # Nothing then holds B across the members.
    bent = truss.Frame(
        sections={"bar": {"EA": 1e7, "EI": 1e3, "mass_per_length": 1}},
        joints={"A": (0, 0), "B": (1, 0.3), "C": (2, 0)},
        members={"BA": pinned | slides | {"joints": ("B", "A")}, "BC": pinned | slides | {"joints": ("B", "C")}},
        supports={"A": "pinned", "C": "pinned"},
        damping={"loss_factor": 0.02},
        forces=[{"joint": "B", "fx": 1}],
    )
    answers(bent)
    straight = bent.moved([(0, 0), (1, 0), (2, 0)])
    assert_array_equal(answers(straight), afresh(straight))


def test_threads_share_safely():
    designs = [jittered(truss.boom(2), seed) for seed in range(24)]
    preparation.SHARED.clear()
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(answers, designs)), list(map(answers, designs)))


def test_the_cache_drops_what_was_used_longest_ago():
    cache = BoundedCache(5)
    cache.keep("a", 1, size=2)
    cache.keep("b", 2, size=2)
    cache.find("a")
    cache.keep("c", 3, size=2)
    cache.keep("too large", 4, size=6)
    assert [cache.find(key) for key in ("a", "b", "c", "too large")] == [1, None, 3, None]


@pytest.mark.parametrize("dimension", [2, 3])
def test_a_moved_frame_is_the_frame_that_validation_gives(dimension):
    frame = random_frame(2, dimension)
    moved = jittered(frame, 0).moved(values={("springs", 0, "stiffness"): 5e4, ("sections", "bar", "width"): 0.03})
    validated = truss.Frame(**moved.to_dict())
    assert moved == validated == pickle.loads(pickle.dumps(moved))
    assert moved.structure == validated.structure == frame.structure
    assert_array_equal(moved.axes, validated.axes)
    moved.xy[:] = 0  # A caller's array is its own.
    assert_array_equal(moved.xy, validated.xy)
    assert_array_equal(moved.model_copy(update={"joints": frame.joints}).lengths, frame.lengths)


@pytest.mark.parametrize(("bad", "message"), [((0, 0), "coincide"), ((np.nan, 0), "J2"), (("x", 0), "J2")])
def test_a_bad_move_is_refused(bad, message):
    with pytest.raises(truss.ModelError, match=message):
        truss.boom(1).moved([(0, 0), (0, 1), bad, (1, 1)])
