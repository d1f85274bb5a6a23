import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from designs.cli._console import AsJson, note, plain_warnings, print_json
from designs.cli._tables import Decimal, Sheet, TableFile, check_output, read_rows

if TYPE_CHECKING:
    from designs.tables import Table

_LISTED_ROWS = 20


def predict(
    model: Annotated[Path, typer.Argument(help="A model that `fit` saved.", show_default=False)],
    table: TableFile,
    out: Annotated[Path | None, typer.Option(help="The CSV file to write.", show_default="standard output")] = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    as_json: AsJson = False,
) -> None:
    """Apply a saved formula to a table, and say which rows lie outside the range that it was fitted to."""
    import numpy as np

    import surrogates
    from designs.tables import write_csv
    from truss.files import atomic_path

    formula = surrogates.Formula.load(model)
    data = read_rows(table, formula.names, sheet, decimal)
    check_output(out, model, table)
    if out and out.suffix.lower() in (".xlsx", ".xls"):
        raise ValueError(f"--out {out}: predictions are written as CSV")
    # A column that the formula does not read may be absent.
    read = {j for term in formula.terms for j in term.inputs}
    X = np.tile(formula.training_box[:, 0], (len(data), 1))
    given = [j for j, name in enumerate(formula.names) if j in read or name in data] or [0]
    X[:, given] = data.matrix([formula.names[j] for j in given])
    with plain_warnings():
        predictions = formula.predict(X).tolist()
    outside = formula.outside(X).tolist()
    rows = [row for row, flag in zip(data.rows, outside, strict=True) if flag]
    if rows:
        listed = ", ".join(map(str, rows[:_LISTED_ROWS])) + ", ..." * (len(rows) > _LISTED_ROWS)
        note(f"note: {len(rows)} of {len(data)} rows lie outside the training box: file rows {listed}")
    columns = {name: _as_read(data, name) for name in data.columns}
    columns |= {f"predicted {formula.target}": predictions, "outside training box": outside}
    if out:
        with atomic_path(out) as temporary, temporary.open("w", newline="", encoding="utf-8") as file:
            write_csv(file, columns, zip(*columns.values(), strict=True))
    if as_json:
        print_json({"target": formula.target, "predictions": predictions, "outside": outside, "rows": data.rows})
    elif not out:
        sys.stdout.reconfigure(newline="")  # type: ignore[union-attr]
        write_csv(sys.stdout, columns, zip(*columns.values(), strict=True))


def _as_read(table: "Table", name: str) -> Sequence[Any]:
    """A column as numbers, to share the predictions' decimal mark; but labels such as 007 as text."""
    text = table.text(name)
    try:
        return text if all(map(str.isdigit, text)) else table.numbers(name, blank=math.nan).tolist()
    except ValueError:
        return text
