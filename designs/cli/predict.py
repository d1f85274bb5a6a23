"""`quietframe predict`: a saved model, applied to a table."""

import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from designs.cli._console import AsJson, note, plain_warnings, print_json
from designs.cli._tables import Decimal, Force, Sheet, TableFile, check_output


def predict(
    model: Annotated[Path, typer.Argument(help="A saved model, or a folder from `surrogate`.", show_default=False)],
    table: TableFile,
    out: Annotated[Path | None, typer.Option(help="The CSV file to write.", show_default="standard output")] = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Apply a saved model to a table, and say which rows lie outside the range that it was fitted to."""
    from designs.tables import read_table, write_csv
    from designs.tables.encoding import names_for
    from designs.tables.predicting import (
        model_inputs,
        outside_rows,
        training_box,
        unit_notes,
        with_predictions,
    )
    from designs.tables.reading import OTHER_SPREADSHEETS, WORKBOOKS
    from designs.tables.spectrum_columns import FOLDER_MODELS, predictions_of
    from designs.tables.table import listed_rows
    from surrogates.saving.reading import read
    from truss.files import atomic_path

    if model.is_dir():
        model = model / FOLDER_MODELS
    saved = read(model)
    inputs = saved.columns.inputs
    targets = saved.columns.targets
    names = [name for column in inputs for name in names_for(column)]
    data = read_table(table, names, sheet, decimal).without_unit_row()
    if out:
        check_output(out, [model, table], force)
        if out.suffix.lower() in WORKBOOKS + OTHER_SPREADSHEETS:
            raise ValueError(f"--out {out}: predictions are written as CSV")
    for text in [*data.notes, *unit_notes(data, inputs)]:
        note(f"note: {text}")

    X = model_inputs(data, inputs, saved.models)
    predicted: dict[str, Sequence[object]] = {}
    reports = []
    for target, fitted in zip(targets, saved.models, strict=True):
        with plain_warnings():
            predictions = predictions_of(fitted, X)
        predicted |= predictions.columns(target)
        reports.append(predictions.facts(target))
    outside = outside_rows(X, [training_box(fitted) for fitted in saved.models])
    if rows := [row for row, is_outside in zip(data.rows, outside, strict=True) if is_outside]:
        note(f"note: {len(rows)} of {len(data)} rows lie outside the training box: file rows {listed_rows(rows)}")

    columns = with_predictions(data, predicted, outside)
    records = zip(*columns.values(), strict=True)
    if out:
        with atomic_path(out, replace=force) as draft, draft.open("w", newline="", encoding="utf-8") as file:
            write_csv(file, columns, records)
    if as_json:
        print_json(reports[-1] | {"outside": outside, "rows": data.rows, "targets": reports})
    elif not out:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(newline="")  # The CSV writer ends its own lines.
        write_csv(sys.stdout, columns, records)
