from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import designs

from .toys import BOX, Counted, bowl, unlucky


def sample(function, path, limit=0.0, **options):
    problem = designs.FunctionProblem(function, BOX, constraints={"left": lambda x: x[0] - limit}, **options)
    return designs.write_samples(problem, 30, path)


def flaky(x):
    return np.nan if unlucky(x) else bowl(x)


def interrupt(function, path, **options):
    with pytest.raises(KeyboardInterrupt):
        sample(Counted(function, interrupt_at=12), path, **options)
    [partial] = path.parent.glob("*.partial")
    return partial


@pytest.mark.parametrize(("fingerprint", "rechecks"), [(None, 3), ("flaky", 0)])
def test_sampling_resumes_after_checking_three_rows(tmp_path, fingerprint, rechecks):
    interrupt(flaky, tmp_path / "a.csv", fingerprint=fingerprint)
    function = Counted(flaky)
    assert sample(function, tmp_path / "a.csv", fingerprint=fingerprint) == sample(flaky, tmp_path / "b.csv") > 0
    assert len(function.designs) == 30 - 12 + rechecks
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
    assert list(pd.read_csv(tmp_path / "a.csv")) == ["x0", "x1", "x2", "value", "left", "error"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "b.csv"]


@pytest.mark.parametrize("change", [{"function": np.sum}, {"limit": 0.1}, {"names": "abc"}])
def test_the_rows_of_another_model_are_refused_and_kept(tmp_path, change):
    partial = interrupt(bowl, tmp_path / "a.csv")
    before = partial.read_bytes()
    with pytest.raises(designs.StoreError, match="another model"):
        sample(**{"function": bowl, "path": tmp_path / "a.csv"} | change)
    assert partial.read_bytes() == before


def test_a_broken_solver_gives_its_own_error_where_open_files_cannot_be_deleted(tmp_path, monkeypatch):
    unlink = Path.unlink

    def unlink_as_windows_does(path, missing_ok=False):
        if any(Path(file.path) == path for file in psutil.Process().open_files()):
            raise PermissionError("it is being used by another process")
        unlink(path, missing_ok)

    monkeypatch.setattr(Path, "unlink", unlink_as_windows_does)
    with pytest.raises(designs.EvaluationsFailed, match="ZeroDivisionError"):
        sample(lambda x: 1 / 0, tmp_path / "a.csv")
    assert not list(tmp_path.iterdir())


def test_a_file_that_appears_meanwhile_is_not_replaced_and_no_row_is_lost(tmp_path):
    path = tmp_path / "a.csv"
    with pytest.raises(FileExistsError):
        sample(lambda x: path.write_text("mine") * 0 + bowl(x), path)
    assert path.read_text() == "mine"
    path.unlink()
    function = Counted()
    sample(function, path)
    assert (len(pd.read_csv(path)), len(function.designs)) == (30, 3)
