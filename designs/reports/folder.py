"""The files in a study's folder. Each is replaced whole or not at all."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd

from designs.files.models import save
from designs.frames.model import Model
from designs.reports.summary import Summary
from designs.reports.tables import Listing
from designs.studies.result import Result
from designs.studies.store import Store, StoreError
from designs.tables import write_csv
from truss.files import atomic_path, write_text
from truss.model.frame import Frame

FORMAT = 1
STORE, SEARCHES, SUMMARY = "study.db", "searches", "result.json"
START, BEST, EVALUATIONS, CUT_LIST = "start.toml", "best.toml", "evaluations.csv", "cut_list.csv"
FORMULA, FORMULA_TEXT, PICTURE, REPORT = "formula.json", "formula.txt", "designs.png", "report.html"
FRONT, FRONT_MODELS = "front.csv", "front-*.toml"
OUTPUTS = (SEARCHES, SUMMARY, START, BEST, EVALUATIONS, CUT_LIST, FORMULA, FORMULA_TEXT, PICTURE, REPORT)


@contextmanager
def open_study(folder: Path) -> Iterator[Store]:
    """The folder's store, locked. A folder that holds results but no store is someone else's."""
    path, is_new = folder / STORE, not folder.exists()
    if not is_new and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file; the study needs a folder")
    if not path.exists():
        for pattern in (*OUTPUTS, FRONT, FRONT_MODELS):
            for file in folder.glob(pattern):
                raise StoreError(f"{file} would be overwritten, and no study here wrote it; choose another folder")
    with Store(path) as store:
        try:
            yield store
        finally:
            if not (path.stat().st_size or (folder / SEARCHES).exists()):  # Refused before it began.
                with suppress(OSError):
                    path.unlink()
                    Path(f"{path}.lock").unlink()
                    if is_new:
                        folder.rmdir()


def write_history(folder: Path, history: pd.DataFrame) -> None:
    plain = history.astype(object).where(history.notna(), None)
    _write_table(folder / EVALUATIONS, history.columns, plain.itertuples(index=False))


def write_results(folder: Path, model: Model | None, result: Result, summary: Summary) -> None:
    if model is not None:
        best = model.at(result.x)
        save(model, folder / START)
        save(best, folder / BEST)
        _write_table(folder / CUT_LIST, *cut_list(model.frame, best.frame)[1:])
        if front := summary.get("front"):
            rows = [[d["file"], d["value"], d["second"], *d["x"]] for d in front["designs"]]
            _write_table(folder / FRONT, ["file", "change_db", front["name"], *summary["variables"]], rows)
            for design in front["designs"]:
                save(model.at(design["x"]), folder / design["file"])
            for number in range(len(rows), model.pareto.designs if model.pareto else 0):
                (folder / f"front-{number + 1}.toml").unlink(missing_ok=True)  # From an interrupted sitting.
    if result.formula is not None:
        with atomic_path(folder / FORMULA) as temporary:
            result.formula.save(temporary)
        write_text(folder / FORMULA_TEXT, f"{result.formula}\n")
    spread = result.checks.get("spread")
    stored = {"format": FORMAT} | summary | {"builds": spread.values.round(6).tolist() if spread else None}
    write_text(folder / SUMMARY, json.dumps(stored, indent=1, allow_nan=False))


def read_summary(folder: Path) -> Summary:
    path = folder / SUMMARY
    if not path.is_file():
        unfinished = "; its `quietframe optimize` command resumes it" if (folder / STORE).exists() else ""
        raise FileNotFoundError(f"{folder} holds no finished study, as {SUMMARY} is missing{unfinished}")
    try:
        summary = json.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    if not isinstance(summary, dict) or summary.get("format") != FORMAT:
        raise ValueError(f"{path} is not a study's summary in format {FORMAT}, which this release reads")
    return summary


def cut_list(before: Frame, after: Frame) -> Listing:
    """Lengths between the joints' centres, with the members of one section together."""
    members = zip(after.members.items(), after.lengths.tolist(), before.lengths.tolist(), strict=True)
    rows = [[name, member.section, *member.joints, new, old] for (name, member), new, old in members]
    header = ["member", "section", "from", "to", "length", "length before"]
    return Listing("Cut list", header, sorted(rows, key=lambda row: str(row[1])))


def _write_table(path: Path, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, header, rows)
