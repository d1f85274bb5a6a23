import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator

from surrogates import SpectrumSurrogate

HZ = np.linspace(80, 120, 41)
X, NEW = np.split(np.random.default_rng(0).random((160, 3)), [60])


def levels(X):
    """A resonance of half-width 3 Hz, which moves with a difference of inputs."""
    peak = 100 + 10 * (X[:, :1] - X[:, 1:2])
    return 10 * np.log10((1 + X[:, 2:]) / ((HZ - peak) ** 2 + 9))


@pytest.fixture(scope="module")
def model():
    return SpectrumSurrogate(HZ, windows=3).fit(X, levels(X))


def test_a_moving_resonance_is_followed_better_than_by_scipy_at_every_frequency(model):
    ours, scipy = (np.std(f(NEW) - levels(NEW), axis=0) for f in (model.predict, RBFInterpolator(X, levels(X))))
    assert (ours < scipy / 2).all()


@pytest.mark.parametrize("band", [None, (90.5, 110.25)])
def test_the_band_average_is_the_closed_form(model, band):
    low, high = band or (80, 120)
    peak = 100 + 10 * (X[:, 0] - X[:, 1])
    mean = (1 + X[:, 2]) * (np.arctan((high - peak) / 3) - np.arctan((low - peak) / 3)) / 3 / (high - low)
    np.testing.assert_allclose(model.band_average(X, band), 10 * np.log10(mean), atol=0.03)


def test_the_band_average_is_not_too_quiet_where_the_peaks_cannot_be_predicted():
    rng = np.random.default_rng(0)
    inputs = rng.random((240, 2))
    peaks = rng.uniform(90, 110, (240, 1))
    energies = 10 ** inputs[:, :1] / ((HZ - peaks) ** 2 + 1)
    model = SpectrumSurrogate(HZ).fit(inputs[:40], 10 * np.log10(energies[:40]))
    true = 10 * np.log10(np.trapezoid(energies[40:], HZ) / 40)
    assert np.sqrt(np.mean((model.band_average(inputs[40:]) - true) ** 2)) < 0.1


def test_bad_input_is_named(model):
    with pytest.raises(ValueError, match="within 80 to 120"):
        model.band_average(X, (50, 100))
    with pytest.raises(ValueError, match="41 columns"):
        SpectrumSurrogate(HZ[1:]).fit(X, levels(X))
    with pytest.raises(ValueError, match="infinity in row 0, column 2"):
        SpectrumSurrogate().fit(X, np.where(HZ == 82, -np.inf, levels(X)))


def test_the_example_explains_most_of_the_variation_between_designs(tmp_path):
    example = runpy.run_path(Path(__file__).parents[3] / "examples" / "spectrum_surrogate.py")
    error, spread = example["main"](rows=60, picture=tmp_path / "spectra.png")
    assert error**2 < spread**2 / 2
    assert (tmp_path / "spectra.png").exists()
