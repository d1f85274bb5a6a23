import runpy
from pathlib import Path

import numpy as np
import pytest

import designs
import truss

EXAMPLES = Path(__file__).parents[3] / "examples"


def main_of(name):
    return runpy.run_path(str(EXAMPLES / name))["main"]


def test_evaluating_geometries():
    regular, levels = main_of("evaluate_geometries.py")(count=50)
    assert regular == pytest.approx(3.15117e-7, rel=1e-4)
    assert -30 < levels.min() < -5


def test_the_space_boom_keeps_its_limits_and_gets_quieter_as_built(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nominal, robust = main_of("robust_space_boom.py")(bays=2, budget=40, robust_budget=400, samples=4)
    regular, built = designs.space_boom_model(2).frame, designs.load("robust_boom.toml").frame

    def sag(frame):
        return np.linalg.norm(truss.static_response(frame, "static").joint_displacements[-3:, :3])

    assert built.total_mass <= 1.1 * regular.total_mass
    assert sag(built) <= 1.1 * sag(regular)
    assert robust.checks["spread"].mean < nominal.checks["spread"].mean < 0


def test_the_space_booms_file_is_the_ready_model():
    assert designs.load(EXAMPLES / "space_boom.toml").replace(title=None) == designs.space_boom_model()


def test_the_footbridges_damper_has_warburtons_tuning():
    """Warburton (1982) tunes it for an undamped mode under white noise, so the band is widened to match."""
    model = designs.load(EXAMPLES / "footbridge.toml")
    wide = model.objective.replace(band_hz=(0.01, 6))
    model = model.replace(frame=model.frame.replace(damping={"loss_factor": 1e-5}), objective=wide)
    best = model.frame_at(designs.minimize(model.problem(), method="gradient", budget=60).x)
    mass, ratio = 450, 450 / 15_000
    bridge = (np.pi / 30) ** 2 * (1.313e9 / 1000) ** 0.5
    omega = (best.springs[0].stiffness / mass) ** 0.5
    damping = (ratio * (1 + 0.75 * ratio) / (4 * (1 + ratio) * (1 + ratio / 2))) ** 0.5
    assert omega / bridge == pytest.approx((1 + ratio / 2) ** 0.5 / (1 + ratio), rel=0.005)
    assert best.dashpots[0].coefficient / (2 * mass * omega) == pytest.approx(damping, rel=0.03)
