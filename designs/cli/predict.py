"""`quietframe predict`: a saved formula, applied to a table."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from designs.cli._console import AsJson, note, plain_warnings, print_json
from designs.cli._tables import Decimal, Force, Sheet, TableFile, check_output


def predict(
    model: Annotated[Path, typer.Argument(help="A model that `fit` saved.", show_default=False)],
    table: TableFile,
    out: Annotated[Path | None, typer.Option(help="The CSV file to write.", show_default="standard output")] = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Apply a saved formula to a table, and say which rows lie outside the range that it was fitted to."""
    import surrogates
    from designs.tables import read_table, write_csv
    from designs.tables.predicting import formula_inputs, with_predictions
    from designs.tables.reading import OTHER_SPREADSHEETS, WORKBOOKS
    from designs.tables.table import listed_rows
    from truss.files import atomic_path

    formula = surrogates.Formula.load(model)
    data = read_table(table, formula.names, sheet, decimal).without_unit_row()
    if out:
        check_output(out, [model, table], force)
        if out.suffix.lower() in WORKBOOKS + OTHER_SPREADSHEETS:
            raise ValueError(f"--out {out}: predictions are written as CSV")
    for text in data.notes:
        note(f"note: {text}")

    X = formula_inputs(data, formula)
    with plain_warnings():
        predictions = formula.predict(X).tolist()
    outside = formula.outside(X).tolist()
    if rows := [row for row, is_outside in zip(data.rows, outside, strict=True) if is_outside]:
        note(f"note: {len(rows)} of {len(data)} rows lie outside the training box: file rows {listed_rows(rows)}")

    columns = with_predictions(data, formula.target, predictions, outside)
    records = zip(*columns.values(), strict=True)
    if out:
        with atomic_path(out, replace=force) as draft, draft.open("w", newline="", encoding="utf-8") as file:
            write_csv(file, columns, records)
    if as_json:
        print_json({"target": formula.target, "predictions": predictions, "outside": outside, "rows": data.rows})
    elif not out:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(newline="")  # The CSV writer ends its own lines.
        write_csv(sys.stdout, columns, records)
