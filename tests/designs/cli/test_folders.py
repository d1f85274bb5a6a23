"""A study's folder loses nothing, and those that release 0.1.0 wrote, which are in `data`, open whole."""

import json
import math
import shutil
from pathlib import Path

import pytest

import designs
from designs.reports.folder import StudyFolder

from .conftest import contents

DATA = Path(__file__).parent / "data"
QUICK = ("optimize", "model.toml", "--out", "study", "--method", "gradient", "--json")


@pytest.fixture
def finished(quietframe, unreported):
    designs.save(designs.boom_model(2), "model.toml")
    assert quietframe(*QUICK, "--budget", 20).status == 0


@pytest.mark.parametrize("name", ["best.toml", "start.toml", "cut_list.csv", "report.html", "front-3.toml"])
def test_a_users_text_is_never_replaced(quietframe, finished, name):
    with Path("study", name).open("a") as file:
        file.write("# my note\n")
    kept = contents("study")
    for budget in (20, 40):
        run = quietframe(*QUICK, "--budget", budget)
        assert (run.status, run.out) == (2, "")
        assert f"{name} would be overwritten" in run.err
    assert contents("study") == kept

    Path("study", name).rename("study/front-mine.toml")
    assert quietframe(*QUICK, "--budget", 40).status == 0
    assert "my note" in Path("study/front-mine.toml").read_text()


def test_an_edit_made_during_the_search_is_kept(quietframe, finished, monkeypatch):
    def check_and_edit(problem, *arguments):
        Path("study/best.toml").write_text("my own")
        return {}

    monkeypatch.setattr(designs.FrameProblem, "check", check_and_edit)
    assert "best.toml would be overwritten" in quietframe(*QUICK, "--budget", 40).err
    assert Path("study/best.toml").read_text() == "my own"


@pytest.mark.parametrize("name", ["report.html", "result.json", "evaluations.csv", "checksums.json"])
def test_an_empty_store_makes_no_file_the_studys(quietframe, name):
    designs.save(designs.boom_model(2), "model.toml")
    Path("study").mkdir()
    Path("study/study.db").touch()
    Path("study", name).write_text("my own")
    kept = contents("study")
    assert name in quietframe(*QUICK, "--budget", 20).err
    assert contents("study") == kept


def test_a_study_that_fails_between_two_files_still_owns_both(quietframe, finished):
    real, copied = shutil.copyfile, []

    def full_disk(draft, copy):
        if len(copied) == 2:
            raise OSError("the disk is full")
        copied.append(real(draft, copy))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shutil, "copyfile", full_disk)
        assert "disk is full" in quietframe(*QUICK, "--budget", 60).err
    assert quietframe(*QUICK, "--budget", 80).json["evaluations"] > 60


def flattened(data, path=()):
    if not isinstance(data, dict | list):
        return {path: data}
    entries = data.items() if isinstance(data, dict) else enumerate(data)
    return {place: value for key, entry in entries for place, value in flattened(entry, (*path, key)).items()}


@pytest.mark.parametrize("name", ["boom", "front", "loose"])
def test_every_number_of_a_released_summary_is_read(name):
    folder = DATA / f"0.1.0-{name}"
    stored = json.loads((folder / "result.json").read_text())
    assert stored.pop("format") == 1
    read = flattened(StudyFolder(folder).summary().model_dump(mode="json"))
    assert flattened(stored).items() <= read.items()


@pytest.mark.parametrize("name", ["boom", "front"])
def test_a_released_folder_gives_its_report_and_keeps_its_files(quietframe, name):
    shutil.copytree(DATA / f"0.1.0-{name}", "study")
    change = json.loads(Path("study/result.json").read_text())["change_db"]
    Path("study/report.html").write_text("my own")
    run = quietframe("report", "study")
    assert "earlier-1" in run.err
    assert Path("study/earlier-1/report.html").read_text() == "my own"
    assert f"Change as drawn: {change:+.2f} dB" in Path("study/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["boom", "loose"])
def test_a_released_folder_is_extended(quietframe, unreported, name):
    released = DATA / f"0.1.0-{name}"
    shutil.copytree(released, "study")
    earlier = json.loads((released / "result.json").read_text())
    found = quietframe("optimize", released / "start.toml", "--out", "study", "--budget", 100, "--json").json
    assert found["robust"] is None
    assert earlier["evaluations"] < found["evaluations"] <= 100
    assert found["change_db"] <= earlier["change_db"] + 1e-9
    assert min(reading["margin"] for reading in found["constraints"].values()) >= 0
    variables = list(earlier["variables"])
    before, after = (designs.load_history(Path(folder, "study.db"))[variables] for folder in (released, "study"))
    assert after.head(len(before)).equals(before)
    assert Path("study/earlier-1/best.toml").read_bytes() == (released / "best.toml").read_bytes()


def test_a_released_front_is_resumed(quietframe, unreported):
    released = DATA / "0.1.0-front"
    shutil.copytree(released, "study")
    earlier = json.loads((released / "result.json").read_text())
    settings = "--method", "gradient", "--budget", 40, "--json"
    found = quietframe("optimize", released / "start.toml", "--out", "study", *settings).json
    # A release may take other frequencies in a band, so the earlier design is solved again.
    level = designs.load(released / "start.toml").problem()(list(earlier["variables"].values()))
    assert level == pytest.approx(earlier["change_db"], abs=10 * math.log10(1 + 1e-4))
    assert found["change_db"] <= level + 1e-6


def test_a_stored_change_that_failed_its_recheck_is_not_shown_as_a_gain(quietframe):
    shutil.copytree(DATA / "0.1.0-loose", "study")
    stored = json.loads(Path("study/result.json").read_text())
    stored["accuracy"]["difference_db"] = 25.0
    Path("study/result.json").write_text(json.dumps(stored))
    assert quietframe("report", "study").status == 0
    assert "No reliable result" in Path("study/report.html").read_text(encoding="utf-8")
