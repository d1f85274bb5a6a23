"""boom.json holds an independent solver's answers: energies good to 1e-8, and frequencies to 1e-5."""

import json
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import truss

REFERENCE = json.loads(Path(__file__).with_name("boom.json").read_text())
ENERGY = truss.boom_energy()


def moved_booms(count, bays=10, seed=0):
    xy = np.repeat(truss.boom(bays).xy[None], count, axis=0)
    xy[:, 2:] += np.random.default_rng(seed).uniform(-0.25, 0.25, xy[:, 2:].shape)
    return xy


@pytest.mark.parametrize("geometry", REFERENCE["geometries"].values(), ids=REFERENCE["geometries"])
def test_reference_geometries(geometry):
    xy = geometry["joints"]
    expected = geometry["band_energy"]
    assert_allclose(ENERGY(xy), expected, rtol=1e-4)
    assert_allclose(ENERGY.with_rtol(1e-8)(xy), expected, rtol=2e-8)
    assert_allclose(ENERGY.spectrum(REFERENCE["spectrum_hz"], xy), geometry["spectrum"], rtol=1e-6)


def test_natural_frequencies():
    expected = REFERENCE["regular_natural_frequencies_hz"]
    assert_allclose(truss.natural_frequencies(truss.boom(), below_hz=250), expected, rtol=2e-5)
    assert_allclose(truss.natural_frequencies(truss.boom(), count=3), expected[:3], rtol=2e-5)


@pytest.mark.parametrize("rtol", [1e-2, 1e-4, 1e-6])
def test_any_geometry_is_within_rtol(rtol):
    xy = moved_booms(300)
    assert_allclose(ENERGY.with_rtol(rtol)(xy), ENERGY.with_rtol(1e-10)(xy), rtol=rtol)


def test_a_member_far_longer_than_the_mesh_was_made_for():
    xy = truss.boom().xy * [4, 1]
    fresh = truss.BandEnergy(truss.boom().moved(xy), ENERGY.members, ENERGY.bands_hz, rtol=1e-8)
    assert_allclose(ENERGY(np.array([xy, truss.boom().xy])), [fresh(), ENERGY()], rtol=1e-4)


def test_batches_threads_and_pickles_give_the_same_bits():
    xy = moved_booms(40)
    one_by_one = [ENERGY(one) for one in xy]
    assert_array_equal(ENERGY(xy), one_by_one)
    assert_array_equal(ENERGY(xy, threads=5), one_by_one)
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(pickle.loads(pickle.dumps(ENERGY)), xy)), one_by_one)
    assert ENERGY(xy[:0]).shape == (0,)


def test_runs_where_no_cache_can_be_written(tmp_path):
    package = shutil.copytree(Path(truss.__file__).parent, tmp_path / "truss", ignore=lambda *_: ["__pycache__"])
    # A file in the folder's place stops even the superuser.
    (package / "backends" / "exact" / "kernels" / "__pycache__").touch()
    (tmp_path / "home").touch()
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    environment |= dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"], str(tmp_path / "home"))
    script = "import truss; print(len(truss.mechanisms(truss.boom(1).replace(supports={}))))"
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True)
    assert run.stdout.strip() == b"3", run.stderr
