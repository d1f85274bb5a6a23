"""The search for natural modes: none is missed or found twice, and no answer depends on an earlier call."""

from concurrent.futures import CancelledError

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import truss
from tests.truss.beams import EA, MASS, SECTION, frequency_at, line, random_frame
from truss.backends.exact import counting, pencil
from truss.backends.exact.interrupts import in_threads, stop_flag
from truss.backends.exact.snapshot import Snapshot
from truss.backends.exact.stretches import first_top
from truss.backends.exact.wavelengths import count_pieces

CLAMPED_ROOTS = 4.730040744862704, 7.853204624095838
BOOM = truss.boom()
DESIGNS = BOOM.xy + np.random.default_rng(0).uniform(-0.25, 0.25, (12, *BOOM.xy.shape))


def clamped_spans(lengths):
    """Beams that do not feel each other, so every mode is a member's own pole."""
    xs = np.cumsum([0, *lengths])
    return line(xs, supports={f"j{i}": "clamped" for i in range(len(xs))})


def modal_masses(modes, frame):
    """Between each two modes of a plane frame of `SECTION`, by Gauss's rule along the members."""
    nodes, weights = np.polynomial.legendre.leggauss(24)
    total = 0
    for member, length in zip(frame.members, frame.lengths, strict=True):
        motion = modes.displacement(member=member, at=(nodes + 1) / 2).real[..., :2]
        total += MASS * length / 2 * np.einsum("apd,p,bpd->ab", motion, weights, motion)
    return total


@pytest.mark.parametrize("spread", [0, 1e-10, 1e-8, 1e-7, 1e-6, 1e-4])
@pytest.mark.parametrize("spans", [2, 11])
def test_repeated_and_nearly_repeated_roots_are_all_found_and_orthogonal(spans, spread):
    frame = clamped_spans(1 + spread * np.arange(spans))
    count = spans + spans // 2  # This cuts the second group in half.
    modes = truss.natural_modes(frame, count)
    expected = np.sort(frequency_at(np.outer(CLAMPED_ROOTS, 1 / frame.lengths)).ravel())[:count]
    assert_allclose(modes.frequencies_hz, expected, rtol=1e-9)
    assert_allclose(modal_masses(modes, frame), np.eye(count), atol=1e-7)
    assert_allclose(truss.NaturalFrequency(frame, 2)(), expected[1], rtol=1e-9)


@pytest.mark.parametrize("supports", [BOOM.supports, {}])
def test_the_shapes_of_a_moved_boom_are_orthonormal(supports):
    frame = BOOM.replace(supports=supports).moved(DESIGNS[0])
    modes = truss.natural_modes(frame, 45)
    assert_allclose(modal_masses(modes, frame), np.eye(45), atol=1e-8)
    assert_array_equal(truss.natural_frequencies(frame, 45), modes.frequencies_hz)
    assert (modes.frequencies_hz == 0).sum() == (0 if supports else 3)


@pytest.mark.parametrize("kind", ["good", "missing", "repeated", "wrong"])
def test_estimates_cannot_change_the_answer(monkeypatch, kind):
    frame = BOOM.moved(DESIGNS[1])
    expected = truss.natural_frequencies(frame, 30)
    made = []

    def spoiled(*arguments, estimate=counting.estimate_squares):
        good = estimate(*arguments)
        made.extend(counting.in_hertz(good))
        return {"good": good, "missing": good[::3], "repeated": np.repeat(good, 2), "wrong": 0.7 * good}[kind]

    monkeypatch.setattr(counting, "COSTLY", 0)
    monkeypatch.setattr(counting, "estimate_squares", spoiled)
    assert_allclose(truss.natural_frequencies(frame, 30), expected, rtol=1e-13)
    assert np.median(np.abs(np.divide.outer(made, expected) - 1).min(axis=1)) < 1e-4


def test_the_order_of_calls_and_the_threads_change_no_bit():
    forwards = truss.NaturalFrequency(BOOM, 5)
    backwards = truss.NaturalFrequency(BOOM, 5)
    expected = [forwards(xy) for xy in DESIGNS]
    assert [backwards.value_and_gradient(xy)[0] for xy in DESIGNS[::-1]] == expected[::-1]
    assert_array_equal(forwards(DESIGNS, threads=3), expected)


def test_a_long_search_has_a_thread_of_its_own_and_can_be_stopped(monkeypatch):
    expected = truss.natural_frequencies(BOOM, 5)
    monkeypatch.setattr(pencil, "LONG_SWEEP", 0)

    def stopped(_):
        stop_flag()[0] = True
        return truss.natural_frequencies(BOOM, 5)

    with pytest.raises(CancelledError):
        in_threads(stopped, [None], 1)
    assert_array_equal(truss.natural_frequencies(BOOM, 5), expected)


def test_a_mechanism_that_comes_with_the_geometry_is_at_zero_hertz():
    arch = line([0, 1, 2], supports={"j0": "pinned", "j2": "pinned"})
    hinged = arch.members["m0"].model_copy(update={"release_end": "pinned"})
    arch = arch.replace(members={**arch.members, "m0": hinged})
    assert truss.natural_frequencies(arch.moved([[0, 0], [1, 0.1], [2, 0]]), 1)[0] > 1
    first, second = truss.natural_frequencies(arch.moved([[0, 0], [0.6, 0.8], [1.2, 1.6]]), 2)
    assert first == 0
    assert_allclose(second, frequency_at(np.pi), rtol=1e-12)


def test_modes_through_many_stretches():
    n = np.arange(1, 401)
    expected = np.sort(np.r_[frequency_at(np.pi * n), n * np.sqrt(EA / MASS) / 2])[:400]
    frame = line(supports={"j0": "pinned", "j1": "pinned"})
    assert_allclose(truss.natural_frequencies(frame, 400), expected, rtol=1e-11)


@pytest.mark.parametrize("frame", [random_frame(0, 2), random_frame(1, 3), line(sections=[SECTION | {"EA": 1e3}])])
def test_the_first_stretch_ends_just_where_a_member_must_be_cut(frame):
    snapshot = Snapshot(frame.at_rest())
    top_hz = first_top(snapshot)
    assert max(count_pieces(snapshot, top_hz, poles=False, slack=1)) == 1
    assert max(count_pieces(snapshot, 1.000001 * top_hz, poles=False, slack=1)) == 2
