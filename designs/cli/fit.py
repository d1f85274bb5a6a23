"""`quietframe fit`: a formula for a column of a table."""

import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from designs.cli._console import AsJson, note, plain_warnings, print_json
from designs.cli._tables import Decimal, Force, Sheet, TableFile, check_output

if TYPE_CHECKING:
    from designs.tables.fitting import FittedFormula


def fit(
    table: TableFile,
    targets: Annotated[
        list[str],
        typer.Option("--target", help="The column to predict. Repeat it for a formula each.", show_default=False),
    ],
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", help="An input; repeatable.", show_default="all with numbers, but run numbers"),
    ] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="A column that is no input; repeatable.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="Where to save the model.", show_default="a new TABLE.formula.json here")
    ] = None,
    operators: Annotated[str | None, typer.Option(help="Such as '+ - * / exp'.", show_default="all")] = None,
    folds: Annotated[int, typer.Option(min=2, help="Cross-validation folds.")] = 5,
    seed: Annotated[int, typer.Option(min=0, help="The random seed.")] = 0,
    sheet: Sheet = None,
    decimal: Decimal = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Find a formula for a column of a table, with its cross-validated error, and save it."""
    import surrogates
    from designs.tables import read_table
    from designs.tables.fitting import fit_formula
    from designs.tables.inputs import choose_inputs, without_failures
    from truss.files import atomic_path

    data = without_failures(read_table(table, targets, sheet, decimal).without_unit_row())
    targets = list(dict.fromkeys(map(data.column, targets)))
    if out and len(targets) > 1:
        raise ValueError("--out holds one formula: leave it out, or fit one --target and --ignore the others")
    if out:
        check_output(out, [table], force)
    names = choose_inputs(data, targets, inputs or [], ignore or [])
    notes = list(data.notes)
    if unused := [header for header in data.columns if header not in (*names, *targets)]:
        notes.append(f"not used as inputs: {', '.join(unused)}")
    for text in notes:
        note(f"note: {text}")
    data.matrix(targets)  # A faulty cell is refused before any formula is saved.

    reports = []
    for target in targets:
        search = surrogates.InterveningVariables(random_state=seed)
        if operators is not None:
            search.set_params(operators=operators.replace(",", " ").split())
        with plain_warnings():
            found = fit_formula(data, target, names, search, folds=folds, seed=seed, progress=note)
        path = out or _new_file(table.stem)
        with atomic_path(path, replace=force) as draft:
            found.formula.save(draft)
        reports.append(_report(found, len(data), path))
        if not as_json:
            _print_fit(found, len(data), path)
    if as_json:
        print_json(reports[-1] | {"fits": reports, "notes": notes})


def _report(found: "FittedFormula", rows: int, path: Path) -> dict[str, object]:
    return {
        "formula": str(found.formula),
        "target": found.formula.target,
        "inputs": found.formula.names,
        "rows": rows,
        "folds": found.folds,
        "cross_validation_rmse": found.cross_validation_rmse,
        "training_rmse": found.training_rmse,
        "target_std": found.target_std,
        "model": str(path),
    }


def _print_fit(found: "FittedFormula", rows: int, path: Path) -> None:
    target = found.formula.target
    print(f"{target} = {found.formula}\n")
    print(f"fitted to {rows} rows of {', '.join(found.formula.names)}")
    print(f"cross-validation RMSE: {found.cross_validation_rmse:.6g} ({found.folds} fresh searches)")
    print(f"training RMSE: {found.training_rmse:.6g}")
    print(f"standard deviation of {target}: {found.target_std:.6g}")
    print(f"saved as {path}")


def _new_file(stem: str) -> Path:
    """A name that replaces no earlier model."""
    numbered = (f"{stem}.formula-{count}.json" for count in itertools.count(2))
    names = itertools.chain([f"{stem}.formula.json"], numbered)
    return next(path for path in map(Path, names) if not path.exists())
