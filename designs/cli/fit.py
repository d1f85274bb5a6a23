import itertools
from pathlib import Path
from typing import Annotated

import typer

from designs.cli._console import AsJson, note, plain_warnings, print_json
from designs.cli._tables import Decimal, Sheet, TableFile, check_output, read_rows


def fit(
    table: TableFile,
    target: Annotated[str, typer.Option(help="The column to predict.", show_default=False)],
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
    as_json: AsJson = False,
) -> None:
    """Find a formula for one column of a table, with its cross-validated error, and save it."""
    from designs.tables.fitting import choose_inputs, fit_formula

    data = read_rows(table, [target], sheet, decimal)
    check_output(out, table)
    names = choose_inputs(data, target, inputs or [], ignore or [])
    if unused := [name for name in data.columns if name not in (*names, data.column(target))]:
        note(f"note: not used as inputs: {', '.join(unused)}")
    settings = {} if operators is None else {"operators": operators.replace(",", " ").split()}
    with plain_warnings():
        found = fit_formula(data, target, names, folds, seed, progress=note, **settings)
    out = out or _new_file(table.stem)
    found.formula.save(out)
    if as_json:
        print_json(
            {
                "formula": str(found.formula),
                "target": found.formula.target,
                "inputs": names,
                "rows": len(data),
                "folds": found.folds,
                "cross_validation_rmse": found.cross_validation_rmse,
                "training_rmse": found.training_rmse,
                "target_std": found.target_std,
                "model": str(out),
            }
        )
        return
    print(f"{found.formula.target} = {found.formula}\n")
    print(f"fitted to {len(data)} rows of {', '.join(names)}")
    print(f"cross-validation RMSE: {found.cross_validation_rmse:.6g} ({found.folds} fresh searches)")
    print(f"training RMSE: {found.training_rmse:.6g}")
    print(f"standard deviation of {found.formula.target}: {found.target_std:.6g}")
    print(f"saved as {out}")


def _new_file(stem: str) -> Path:
    """A name that replaces no earlier model."""
    paths = (Path(f"{stem}.formula{f'-{count}' if count > 1 else ''}.json") for count in itertools.count(1))
    return next(path for path in paths if not path.exists())
