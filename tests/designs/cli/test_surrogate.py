import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import designs
import surrogates
import truss
from tests.designs.cli.conftest import contents

MODEL = """
title = "A <b>mast</b>"
sections.tube = { shape = "tube", diameter = 0.06, thickness = 0.003, E = 210e9, density = 7850 }
joints = { A = [0, 0], B = [0, 2] }
members.AB = { joints = ["A", "B"], section = "tube" }
supports.A = "clamped"
damping.loss_factor = 0.1
forces = [{ joint = "B", fx = 10 }]
objective = { energy = ["AB"], band_hz = [8, 22] }
variables = [{ joints = ["B"], dy = [-0.2, 0.2] }, { sections = ["tube"], diameter = [0.05, 0.07] }]
"""


@pytest.fixture(autouse=True)
def mast(quietframe):
    Path("mast.toml").write_text(MODEL)


def test_the_folder_predicts_what_the_solver_gives(quietframe):
    Path("out").mkdir()
    Path("out/notes.txt").write_text("mine")
    found = quietframe("surrogate", "mast.toml", "--out", "out", "--count", 12, "--json").json
    assert found["held_out_rms_db"] < found["mean_spectrum_rms_db"] / 10
    assert found["used_gradients"]
    assert [step["designs"] for step in found["learning"]] == [6, 12]
    assert json.loads(Path("out/accuracy.json").read_text())["held_out_rms_db"] == found["held_out_rms_db"]
    assert Path("out/notes.txt").read_text() == "mine"
    page = Path("out/report.html").read_text("utf-8")
    assert "A &lt;b&gt;mast" in page
    assert page.count("<img") >= 3

    x = [0.07, 0.063]
    pd.DataFrame([x], columns=found["variables"]).to_csv("new.csv", index=False)
    spectrum, change = quietframe("predict", "out", "new.csv", "--json").json["targets"]
    model = designs.load("mast.toml")
    energy = truss.BandEnergy(model.frame_at(x), "AB", (8, 22))
    true_change = 10 * np.log10(energy() / truss.BandEnergy(model.frame, "AB", (8, 22))())
    true_spectrum = 10 * np.log10(energy.spectrum(spectrum["frequencies_hz"]))
    np.testing.assert_allclose(spectrum["predictions"][0], true_spectrum, atol=0.5)
    assert spectrum["band_average"] == pytest.approx([10 * np.log10(energy())], abs=0.05)
    assert change["predictions"] == pytest.approx([true_change], abs=0.05)
    by_formula = quietframe("predict", "out/formula.json", "new.csv", "--json").json
    assert by_formula["predictions"] == pytest.approx([true_change], abs=0.2)

    Path("out/formula.txt").write_text("my own changes")
    before = contents("out")
    again = quietframe("surrogate", "mast.toml", "--out", "out")
    assert again.status == 2
    assert "formula.txt would be overwritten" in again.err
    assert contents("out") == before


@pytest.mark.parametrize("name", ["report.html", "surrogate.json", "checksums.json", "study.db"])
def test_a_users_file_or_a_study_is_never_replaced(quietframe, name):
    Path(name).write_text("mine")
    before = contents(".")
    assert quietframe("surrogate", "mast.toml", "--out", ".").status == 2
    assert contents(".") == before


def test_bad_requests_are_refused_and_leave_nothing(quietframe):
    Path("mass.toml").write_text(MODEL.replace('energy = ["AB"], band_hz = [8, 22]', "mass = true"))
    assert "no spectrum" in quietframe("surrogate", "mass.toml", "--out", "out").err
    assert "number of designs" in quietframe("surrogate", "mast.toml", "--out", "out", "--count", 3).err
    assert "is a file" in quietframe("surrogate", "mast.toml", "--out", "mass.toml/out").err
    assert not Path("out").exists()


def test_any_saved_spectra_are_predicted_by_sensor_and_frequency(quietframe):
    gains = pd.DataFrame({"gain": np.linspace(1, 2, 9)})
    spectra = gains.to_numpy()[..., None] * np.array([[1, 2j], [3, 4j], [5, 6j]])
    surrogates.save(surrogates.SpectrumSurrogate([10, 20, 30]).fit(gains, spectra), "model.json")
    Path("new.csv").write_text("gain\n1.5\n")
    [row] = csv.DictReader(quietframe("predict", "model.json", "new.csv").out.splitlines())
    assert float(row["predicted y sensor 2 at 20 Hz"]) == pytest.approx(6, rel=0.01)
    assert float(row["predicted phase_deg of y sensor 2 at 20 Hz"]) == pytest.approx(90)
