"""The report: one HTML file that needs nothing else."""

import base64
import io
import os
import shlex
from importlib.resources import files
from pathlib import Path

import jinja2
import numpy as np
from matplotlib.figure import Figure

import surrogates
from designs.files.models import load
from designs.frames.model import Model, Settings
from designs.problems.robust import Spread
from designs.reports import figures, tables
from designs.reports.folder import FORMULA, PICTURE, REPORT, START, STORE, SUMMARY, cut_list, read_summary
from designs.reports.plots import plot_convergence, plot_front, plot_spread
from designs.reports.summary import Summary
from designs.reports.tables import Listing
from designs.studies.fronts import Front
from designs.studies.store import load_history
from truss.files import atomic_path, write_text


def write_report(folder: str | os.PathLike[str]) -> Path:
    """Draw a study's picture and write its report, from the files that `quietframe optimize` left."""
    folder = Path(folder)
    summary = read_summary(folder)
    try:
        page = _page(folder, summary)
    except KeyError as error:
        raise ValueError(f"{folder / SUMMARY} is damaged: it lacks {error}") from None
    write_text(folder / REPORT, page)
    return folder / REPORT


def _page(folder: Path, summary: Summary) -> str:
    model = load(folder / START) if "change_db" in summary else None
    label, x = "Change (dB)" if model else "Objective", np.array(list(summary["variables"].values()))
    pictures = {"search": _png(_search_figure(folder, summary, label))}
    if model:
        pictures["designs"] = _png(figures.designs_figure(model, x))
        with atomic_path(folder / PICTURE) as temporary:
            temporary.write_bytes(pictures["designs"])
    if summary["builds"]:
        spread = Spread(summary["change_db"], np.array(summary["builds"]), np.zeros(0))
        pictures["spread"] = _png(figures.chart(lambda ax: plot_spread(spread, ax, label)))
    formula = surrogates.Formula.load(folder / FORMULA) if (folder / FORMULA).exists() else None
    if formula:
        units = {variable.name: "m" for variable in model.design_map.variables if variable.moves} if model else {}
        formula = formula.renamed(formula.names, "change" if model else "value")
        if figure := figures.variables_figure(formula, units, "dB" if model else ""):
            pictures["variables"] = _png(figure)

    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {"cell": tables.cell, "base64": lambda data: base64.b64encode(data).decode()}
    template = environment.from_string((files("designs") / "templates" / "report.html").read_text("utf-8"))
    return template.render(
        title=summary["settings"]["title"],
        headline=tables.headline(summary),
        findings=tables.findings(summary),
        listings=tables.listings(summary),
        details=_details(model, x, summary),
        pictures=pictures,
        formula=formula and formula.text(digits=5),
        command=_command(summary["settings"], is_frame=model is not None),
        versions=summary["versions"],
        is_frame=model is not None,
    )


def _command(settings: Summary, is_frame: bool) -> str:
    given = [key for key in Settings.model_fields if settings[key] is not None]
    study = [START] if is_frame else [settings["file"], "--allow-command"]
    options = [f"--{key.replace('_', '-')}={settings[key]}" for key in given]
    return shlex.join(["quietframe", "optimize", *study, "--out=again", *options])


def _search_figure(folder: Path, summary: Summary, label: str) -> Figure:
    if front := summary.get("front"):
        values = np.array([[design["value"], design["second"]] for design in front["designs"]])
        names = label, f"{front['name']} ({front['unit']})"
        return figures.chart(lambda ax: plot_front(Front(np.zeros(0), values, names, (), 0, ()), ax))
    return figures.chart(lambda ax: plot_convergence(load_history(folder / STORE), ax, label))


def _details(model: Model | None, x: np.ndarray, summary: Summary) -> list[Listing]:
    found = [Listing("The first failures", ["reason"], [[reason] for reason in summary["first_failures"]])]
    if model is None:
        found.append(Listing("The best design", ["variable", "value"], list(summary["variables"].items())))
    else:
        before, after = model.frame, model.frame_at(x)
        axes = "xyz"[: before.dimension]
        places = np.hstack([after.xy, after.xy - before.xy]).round(12).tolist()
        joints = [[name, *place] for name, place in zip(after.joints, places, strict=True)]
        found += [
            Listing("New coordinates (m)", ["joint", *axes, *(f"moved in {axis}" for axis in axes)], joints),
            cut_list(before, after)._replace(title="Cut list (m, between the joints' centres)"),
        ]
    return [listing for listing in found if listing.rows]


def _png(figure: Figure) -> bytes:
    data = io.BytesIO()
    figure.savefig(data, format="png", dpi=figures.DPI)
    return data.getvalue()
