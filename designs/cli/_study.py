"""The two kinds of study file: a model of a frame, or an external command."""

from pathlib import Path

from designs.files.models import read_tables
from designs.frames.model import Model
from designs.frames.settings import StudySettings
from designs.problems.command import Command
from truss.errors import within
from truss.model.table import Table


class CommandStudy(Table):
    """A study file that names an external command."""

    title: str | None = None
    command: Command
    study: StudySettings = StudySettings()


def load_study(path: Path, allow_command: bool) -> Model | CommandStudy:
    """The study that a file states. Raises `ValueError` if it would run a command that is not allowed."""
    tables = read_tables(path)
    with within(str(path)):
        study = CommandStudy(**tables) if "command" in tables else Model.from_tables(tables)
    if isinstance(study, CommandStudy) and not allow_command:
        raise ValueError(
            f"{path} would run {list(study.command.arguments)}; add --allow-command if you trust this file"
        )
    return study
