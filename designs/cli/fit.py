"""`quietframe fit`: a formula or a kriging model for a column of a table."""

import itertools
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from designs.cli._console import AsJson, note, plain_warnings, print_json
from designs.cli._tables import Decimal, Force, Sheet, TableFile, check_output

if TYPE_CHECKING:
    from designs.tables.fitting import TableFit
    from surrogates.columns import Column


class ModelKind(StrEnum):
    """What `fit` can fit."""

    FORMULA = "formula"
    KRIGING = "kriging"


def fit(
    table: TableFile,
    targets: Annotated[
        list[str],
        typer.Option("--target", help="The column to predict. Repeat it for a model each.", show_default=False),
    ],
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", help="An input; repeatable.", show_default="numbers and categories, but run numbers"),
    ] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="A column that is no input; repeatable.")] = None,
    categories: Annotated[
        list[str] | None, typer.Option("--category", help="An input whose numbers are only labels; repeatable.")
    ] = None,
    kind: Annotated[
        ModelKind, typer.Option("--model", help="A formula to read, or kriging with error bars.")
    ] = ModelKind.FORMULA,
    drop_incomplete: Annotated[
        bool, typer.Option("--drop-incomplete", help="Leave out the rows that lack a value, and name them.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(help="Where to save the models.", show_default="a new TABLE.MODEL.json for each")
    ] = None,
    operators: Annotated[str | None, typer.Option(help="Such as '+ - * / exp'.", show_default="all")] = None,
    folds: Annotated[int, typer.Option(min=2, help="Cross-validation folds.")] = 5,
    seed: Annotated[int, typer.Option(min=0, help="The random seed.")] = 0,
    sheet: Sheet = None,
    decimal: Decimal = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Fit a formula or kriging to columns of a table, give its cross-validated error, and save it."""
    import surrogates
    from designs.tables import read_table
    from designs.tables.fitting import fit_column
    from designs.tables.inputs import choose_columns, complete_rows, without_failures
    from designs.tables.summary import fit_facts, fit_lines

    data = without_failures(read_table(table, targets, sheet, decimal).without_unit_row())
    if out:
        check_output(out, [table], force)
    columns = choose_columns(data, targets, inputs or [], ignore or [], categories or [])
    # Before any fit, so that a faulty cell is refused before a model is saved.
    tables = [complete_rows(data, [*columns.inputs, target], drop_incomplete) for target in columns.targets]
    notes = list(dict.fromkeys(text for rows in tables for text in rows.notes))
    used = {column.name for column in (*columns.inputs, *columns.targets)}
    if unused := [header for header in data.columns if header not in used]:
        notes.append(f"not used as inputs: {', '.join(unused)}")
    for text in notes:
        note(f"note: {text}")

    regressor_class = surrogates.InterveningKriging if kind is ModelKind.KRIGING else surrogates.InterveningVariables
    regressor = regressor_class(random_state=seed)
    if operators is not None:
        regressor.set_params(operators=operators.replace(",", " ").split())
    with plain_warnings():
        fits = [
            fit_column(rows, target, columns.inputs, regressor, folds=folds, seed=seed, progress=note)
            for rows, target in zip(tables, columns.targets, strict=True)
        ]

    if out:
        paths = [_save(fits, columns.inputs, out, force)] * len(fits)
    else:
        paths = [_save([found], columns.inputs, _new_file(f"{table.stem}.{kind}"), force) for found in fits]
    reports = []
    for found, path in zip(fits, paths, strict=True):
        if not found.beats_the_mean:
            notes.append(f"the model of {found.target.name} is no better than the mean; do not predict with it")
            note(f"warning: {notes[-1]}")
        left_out = sorted(set(data.rows) - set(found.rows))
        facts = fit_facts(found, columns.inputs)
        reports.append(facts | {"kind": kind, "incomplete_rows": left_out, "model": str(path)})
    if as_json:
        print_json(reports[-1] | {"fits": reports, "notes": notes})
    else:
        texts = [
            [*fit_lines(found, columns.inputs), f"saved as {path}"] for found, path in zip(fits, paths, strict=True)
        ]
        print("\n\n".join(map("\n".join, texts)))


def _save(fits: list["TableFit"], inputs: tuple["Column", ...], path: Path, force: bool) -> Path:
    import surrogates
    from surrogates.columns import Columns
    from truss.files import atomic_path

    models = {found.target.name: found.model for found in fits}
    columns = Columns(inputs, tuple(found.target for found in fits))
    with atomic_path(path, replace=force) as draft:
        surrogates.save(models if len(fits) > 1 else fits[0].model, draft, columns)
    return path


def _new_file(stem: str) -> Path:
    """A name that replaces no earlier model."""
    numbered = (f"{stem}-{count}.json" for count in itertools.count(2))
    names = itertools.chain([f"{stem}.json"], numbered)
    return next(path for path in map(Path, names) if not path.exists())
