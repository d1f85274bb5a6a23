import json
from pathlib import Path
from typing import NamedTuple

import pytest

from designs.cli import main

EXAMPLES = Path(__file__).parents[3] / "examples"


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def quietframe(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Run(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def unreported(monkeypatch):
    """Drawing takes most of a small study's time, and has its own tests."""
    monkeypatch.setattr("designs.reports.page.write_report", lambda folder: None)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
