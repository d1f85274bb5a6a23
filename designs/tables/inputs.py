"""Which columns and rows of a table a model may learn from."""

import math
import re
from collections.abc import Sequence

from designs.tables.cells import Cell, readings
from designs.tables.encoding import MOST_CATEGORIES, category_column, input_matrix, label_key, number_column
from designs.tables.names import bare
from designs.tables.table import DataTable, listed_rows
from surrogates.columns import Column, Columns

#: `predict` heads its column with this and the target's name.
PREDICTED = "predicted "
OUTSIDE = "outside training box"

_RUN = "run|row|record|entry|job|sim|simulation|serial|seq|sequence|obs|observation"
_RUN_OR_VARIABLE = "case|sample|specimen|test|trial|experiment|design|point|item|eval|evaluation|iteration"
_NUMBER = "id|no|nr|num|number|index|idx"
# Matched against a header's letters and digits, of which "#" has none.
_SURE_LABEL = re.compile(rf"id|unnamed0|(std|run)order|({_RUN})({_NUMBER})?|({_RUN_OR_VARIABLE})({_NUMBER})")
_LIKELY_LABEL = re.compile(rf"{_RUN_OR_VARIABLE}|{_NUMBER}|sn|std|")
_REMARK = re.compile(r"date|time|datetime|timestamp|notes?|comments?|remarks?")
_ROWS_A_CATEGORY = 2  # Labels that are repeated less than this name their rows.
_FILLED_SHARE = 0.8  # Text in fewer of the rows is remarks.


def choose_columns(
    table: DataTable, targets: Sequence[str], wanted: Sequence[str], ignored: Sequence[str], categories: Sequence[str]
) -> Columns:
    """The inputs of `choose_inputs`, and the targets. Text, and the columns named in `categories`, are labels."""
    targets = list(dict.fromkeys(map(table.column, targets)))
    categories = [table.column(name) for name in categories]
    headers = choose_inputs(table, targets, wanted, ignored, categories)
    inputs = [
        category_column(table, header)
        if header in categories or not table.has_numbers(header)
        else number_column(table, header)
        for header in headers
    ]
    return Columns(tuple(inputs), tuple(number_column(table, target) for target in targets))


def choose_inputs(
    table: DataTable, targets: Sequence[str], wanted: Sequence[str], ignored: Sequence[str], also: Sequence[str] = ()
) -> list[str]:
    """The headers of the `wanted` columns; or else of all numbers and categories, but for results and run numbers.

    The headers in `also` are inputs either way.
    """
    targets = [table.column(target) for target in targets]
    inputs = list(dict.fromkeys(map(table.column, wanted)))
    for target in targets:
        if target in inputs or target in also:
            raise ValueError(f"{target!r} cannot be both the target and an input")
    if not inputs:
        results = _results(table)
        usable = [header for header in table.columns if table.has_numbers(header) or _holds_categories(table, header)]
        inputs = [header for header in usable if header not in results and not _labels_rows(table, header)]
    left_out = {*targets, *map(table.column, ignored)}
    inputs = [header for header in dict.fromkeys([*inputs, *also]) if header not in left_out]
    if not inputs:
        raise ValueError(f"{table.source} has no column of numbers to predict {targets[0]!r} from")
    return inputs


def complete_rows(table: DataTable, columns: Sequence[Column], drop: bool) -> DataTable:
    """The table once every cell of these columns is checked. With `drop`, rows that lack a value are left out."""
    for column in columns:
        cells = zip(table.rows, table.cells[column.name], strict=True)
        lacking = [row for row, cell in cells if not _has_value(cell, column)]
        if drop and len(lacking) < len(table):
            table = table.without_rows(lacking, f"no value in {column.name!r}")
            continue
        try:
            input_matrix(table, [column])
        except ValueError as error:
            if not 0 < len(lacking) < len(table):
                raise
            raise ValueError(f"{error}. --drop-incomplete would leave out these rows: {listed_rows(lacking)}") from None
    input_matrix(table, columns)
    return table


def without_failures(table: DataTable) -> DataTable:
    """A table that `sample` wrote, without the designs that could not be evaluated. Any other table as it is."""
    results = _sample_results(table)
    if not results:
        return table
    outcomes = zip(table.rows, table.text(results[0]), table.text(results[-1]), strict=True)
    failed = [row for row, value, error in outcomes if error and not readings(value)]
    return table.without_rows(failed, "the evaluation failed")


def _results(table: DataTable) -> set[str]:
    """The columns in which this program's own commands write their results."""
    predictions = [header for header in table.columns if header.startswith(PREDICTED)]
    return {*_sample_results(table), *predictions, OUTSIDE}


def _sample_results(table: DataTable) -> tuple[str, ...]:
    """After the variables, `sample` writes `value`, the constraints and `error`. Empty for another layout."""
    names = [bare(header) for header in table.columns]
    if "value" not in names[1:] or "error" not in names:
        return ()
    first = names.index("value", 1)
    last = len(names) - 1 - names[::-1].index("error")
    if first > last or table.has_numbers(table.columns[last]):
        return ()
    return table.columns[first : last + 1]


def _has_value(cell: Cell, column: Column) -> bool:
    return cell != "" if column.categories else any(map(math.isfinite, readings(cell).values()))


def _holds_categories(table: DataTable, header: str) -> bool:
    """Whether a column of text holds a few labels, each in several rows."""
    labels = [label_key(text) for text in table.text(header) if text]
    most = min(MOST_CATEGORIES, len(labels) / _ROWS_A_CATEGORY)
    is_filled = len(labels) >= _FILLED_SHARE * len(table)
    return is_filled and 1 < len(set(labels)) <= most and not _REMARK.fullmatch(bare(header))


def _labels_rows(table: DataTable, header: str) -> bool:
    """Run numbers are no input. In a table sorted by its target, they would seem to predict it well."""
    labels = [cell for cell in table.cells[header] if cell != ""]
    name = bare(header)
    is_distinct = len(set(labels)) == len(labels)
    is_named_so = _SURE_LABEL.fullmatch(name) or (
        is_distinct and _LIKELY_LABEL.fullmatch(name) and not table.unit(header)
    )
    return bool(is_named_so) and all(map(_is_label, labels))


def _is_label(cell: Cell) -> bool:
    """Text, or a whole number however it is spelt."""
    values = readings(cell).values()
    return not values or any(value.is_integer() for value in values)
