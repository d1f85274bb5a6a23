"""The exact solver against formulas from textbooks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad

import truss
from tests.truss.beams import EA, EI, MASS, SECTION, frequency_at, line, tip_receptance, wavenumber

TIP = [{"joint": "j1", "fy": 1.0}]
PINNED = {"j0": "pinned", "j1": "pinned"}


@pytest.mark.parametrize(("loss", "alpha"), [(0.02, 0), (0, 20), (0, 0), (1e-6, 0)])
def test_cantilever_receptance(loss, alpha):
    f = frequency_at([0.5, 1.8, 3.9, 4.1, 12, 40, 100])
    frame = line(forces=TIP, damping={"loss_factor": loss, "mass_proportional": alpha})
    assert_allclose(truss.harmonic_response(frame, f).displacement("j1")[:, 1], tip_receptance(f, loss, alpha), 1e-8)


def test_rod_receptance_and_energy():
    frame = line(forces=[{"joint": "j1", "fx": 1.0}], damping={"loss_factor": 0.01})
    f = np.array([1.0, 1262, 9000, 1e5])
    k = 2 * np.pi * f * np.sqrt(MASS / (EA * (1 + 0.01j)))
    amplitude = 1 / (EA * (1 + 0.01j) * k * np.cos(k))
    response = truss.harmonic_response(frame, f)
    assert_allclose(response.displacement(member="m0", at=0.3)[:, 0], amplitude * np.sin(0.3 * k), rtol=1e-9)
    mean_square = abs(amplitude) ** 2 * (np.sinh(2 * k.imag) / k.imag - np.sin(2 * k.real) / k.real) / 4
    assert_allclose(response.energy("m0"), 2 * np.pi**2 * f**2 * MASS * mean_square, rtol=1e-8)


def modal_energy(f, load_shares, loss=0.0, alpha=0.0, beta=0.0):
    """Of a pinned unit beam, by its sine series."""
    n = np.arange(1, 20001)
    omega = 2 * np.pi * f
    dynamic = EI * (n * np.pi) ** 4 * (1 + 1j * (loss + beta * omega)) - MASS * (omega**2 - 1j * alpha * omega)
    return omega**2 * MASS * np.sum(np.abs(load_shares(n) / dynamic) ** 2)


@pytest.mark.parametrize("kL", [0.01, 3.1, 4.73, 40, 80, 1000])
def test_energy_under_a_point_force_at_any_wavelength(kL):
    slender = {**SECTION, "EA": 1e6 * EA}
    frame = line(
        supports=PINNED,
        sections=[slender],
        forces=[{"member": "m0", "at": 0.37, "fy": 1}],
        damping={"loss_factor": 0.01},
    )
    expected = modal_energy(frequency_at(kL), lambda n: np.sin(0.37 * np.pi * n), loss=0.01)
    assert_allclose(truss.BandEnergy(frame, "m0", (1, 2)).spectrum(frequency_at(kL)), expected, rtol=1e-8)
    assert_allclose(truss.harmonic_response(frame, frequency_at(kL)).energy("m0"), expected, rtol=1e-8)


@pytest.mark.parametrize("band", [(150, 250), (0, 1200), (0.5, 3), (10, 2000), [(90, 120), (900, 1000)]])
@pytest.mark.parametrize("damping", [(0.005, 0, 0), (0, 20, 0), (0, 0, 1e-4), (0.01, 5, 1e-6), (0, 3000, 0)])
def test_band_energy_under_a_distributed_load(band, damping):
    named = dict(zip(["loss_factor", "mass_proportional", "stiffness_proportional"], damping, strict=True))
    frame = line(supports=PINNED, distributed_loads=[{"member": "m0", "fy": 1}], damping=named)
    n = np.arange(1, 200, 2)
    peaks = frequency_at(np.pi * np.arange(1, 5))

    def spectrum(f):
        omega = 2 * np.pi * f
        (loss, alpha, beta) = damping
        dynamic = EI * (n * np.pi) ** 4 * (1 + 1j * (loss + beta * omega)) - MASS * omega * (omega - 1j * alpha)
        return omega**2 * MASS * np.sum(np.abs(2 / (n * np.pi) / dynamic) ** 2)

    bands = np.reshape(band, (-1, 2))
    integral = sum(quad(spectrum, *edges, points=peaks, epsabs=0, epsrel=1e-9, limit=500)[0] for edges in bands)
    assert_allclose(truss.BandEnergy(frame, "m0", band)(), integral / np.ptp(bands, axis=1).sum(), rtol=1e-4)


def test_static_fields_of_a_propped_cantilever_under_its_weight():
    frame = line(supports={"j0": "clamped", "j1": ["uy"]}, gravity=[{"acceleration": (3, -10)}])
    solution = truss.static_response(frame)
    x = np.linspace(0, 1, 7)
    p = -10 * MASS
    stretch = 3 * MASS * x * (2 - x) / (2 * EA)
    sag = p * x**2 * (3 - 5 * x + 2 * x**2) / (48 * EI)
    assert_allclose(solution.displacement(member="m0", at=x)[:, :2], np.c_[stretch, sag], atol=1e-18)
    assert_allclose(solution.member_force("m0", x)[:, 2], p * (1 - 5 * x + 4 * x**2) / 8, atol=1e-12)
    assert_allclose(solution.reaction("j0"), [-3 * MASS, -5 * p / 8, -p / 8])
    assert_allclose(truss.StaticResponse(frame, "reaction", {"joint": "j1"})(), -3 * p / 8)


def test_largest_static_stress_lies_inside_a_member():
    bar = {"shape": "rectangle", "width": 0.02, "height": 0.05, "E": 2e11, "density": 0}
    frame = line(supports=PINNED, sections=[bar], distributed_loads=[{"member": "m0", "fy": 800}])
    assert_allclose(truss.StaticResponse(frame, "stress")(), 800 / 8 / (0.02 * 0.05**2 / 6))


def oscillator(**tables):
    """2 kg on 8 kN/m and 5 N·s/m."""
    link = {"joint": "a", "dof": "uy"}
    return truss.Frame(
        joints={"a": (0, 0)},
        supports={"a": ["ux"]},
        masses=[{"joint": "a", "mass": 2}],
        springs=[{**link, "stiffness": 8000}],
        dashpots=[{**link, "coefficient": 5}],
        **tables,
    )


def test_transmissibility_of_base_motion_and_unbalance():
    f = np.array([1, 10.0, 40])
    link = 8000 + 10j * np.pi * f
    omega = 2 * np.pi * f
    ratio = link / (link - 2 * omega**2)
    frame = oscillator(
        base_motions=[{"dof": "uy", "velocity": 3, "case": "base"}],
        unbalances=[{"joint": "a", "unbalance": 1e-3, "case": "rotor"}],
    )
    base, rotor = truss.harmonic_response(frame, f, ["base", "rotor"])
    assert_allclose(base.velocity("a")[:, 1], 3 * ratio)
    assert_allclose(rotor.reaction("a")[:, :2], -1e-3 * omega[:, None] ** 2 * np.c_[np.ones(3), -1j * ratio])


def test_white_noise_gives_the_textbook_variance():
    noise = {"frequencies_hz": (1e-4, 1e4), "density": (3.0, 3.0)}
    frame = oscillator(forces=[{"joint": "a", "fy": 1}], spectral_densities=[noise])
    rms = truss.BandResponse(frame, "displacement", {"joint": "a"}, (0, 1e4), rtol=1e-6).rms()
    assert_allclose(rms**2, 3 / (4 * 8000 * 5), rtol=1e-5)


def test_free_beam_at_any_frequency():
    f = np.array([1e-5, 1e-2, 1])
    frame = line(supports={}, forces=[{"member": "m0", "at": 0.5, "fy": 1}], damping={"loss_factor": 0.01})
    k = wavenumber(f, 0.01) / 2
    accelerance = k / MASS * (1 + np.cos(k) * np.cosh(k)) / (np.sin(k) * np.cosh(k) + np.cos(k) * np.sinh(k))
    response = truss.harmonic_response(frame, f)
    assert_allclose(response.acceleration(member="m0", at=0.5)[:, 1], accelerance, rtol=1e-9)
    assert_allclose(abs(response.member_force("m0", 0.5)[:, 2]), 1 / 8, rtol=1e-4)


def test_many_modes_of_a_pinned_beam():
    n = np.arange(1, 200)
    expected = np.sort(np.r_[frequency_at(np.pi * n), n * np.sqrt(EA / MASS) / 2])[:120]
    assert_allclose(truss.natural_frequencies(line(supports=PINNED), 120), expected, rtol=1e-10)


def test_mode_shapes_are_mass_normalised_sines():
    modes = truss.natural_modes(line(supports=PINNED), 3)
    x = np.linspace(0, 1, 9)
    expected = np.sqrt(2 / MASS) * np.sin(np.outer([1, 2, 3], np.pi * x))
    assert_allclose(abs(modes.displacement(member="m0", at=x)[..., 1]), abs(expected), atol=1e-8)
    assert_allclose(modes.energy("m0"), (2 * np.pi * modes.frequencies_hz) ** 2 / 2)
    assert_allclose(abs(modes.reaction("j0")[:, 1]), np.sqrt(2 / MASS) * EI * (np.pi * np.arange(1, 4)) ** 3)


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [  # A, Iz, Iy and J in millimetres, from section tables; the I-section and the box have no fillets
        ({"shape": "circle", "diameter": 20}, (314.16, 7854, 7854, 15708)),
        ({"shape": "tube", "diameter": 48.3, "thickness": 4}, (556.7, 13.77e4, 13.77e4, 27.54e4)),
        ({"shape": "rectangle", "width": 10, "height": 20}, (200, 6666.7, 1666.7, 0.2287 * 20e3)),
        ({"shape": "box", "width": 50, "height": 100, "thickness": 5}, (1400, 173.67e4, 56.17e4, 130.5e4)),
        (
            {"shape": "I", "width": 100, "height": 200, "flange_thickness": 8.5, "web_thickness": 5.6},
            (2724.8, 1845.6e4, 141.9e4, 5.215e4),
        ),
    ],
)
def test_shapes(sizes, expected):
    p = truss.Section(E=1, G=1, density=1, **sizes).properties
    assert_allclose([p.EA, p.EIz, p.EIy, p.GJ], expected, rtol=5e-4)
