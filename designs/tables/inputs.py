"""Which columns and rows of a table a formula may learn from."""

import re
from collections.abc import Sequence

from designs.tables.cells import Cell, readings
from designs.tables.names import bare
from designs.tables.table import DataTable

#: `predict` heads its column with this and the target's name.
PREDICTED = "predicted "

_RUN = "run|row|record|entry|job|sim|simulation|serial|seq|sequence|obs|observation"
_RUN_OR_VARIABLE = "case|sample|specimen|test|trial|experiment|design|point|item|eval|evaluation|iteration"
_NUMBER = "id|no|nr|num|number|index|idx"
# Matched against a header's letters and digits, of which "#" has none.
_SURE_LABEL = re.compile(rf"id|unnamed0|(std|run)order|({_RUN})({_NUMBER})?|({_RUN_OR_VARIABLE})({_NUMBER})")
_LIKELY_LABEL = re.compile(rf"{_RUN_OR_VARIABLE}|{_NUMBER}|sn|std|")


def choose_inputs(table: DataTable, targets: Sequence[str], wanted: Sequence[str], ignored: Sequence[str]) -> list[str]:
    """The headers of the `wanted` columns; or else of all that hold numbers, but for results and run numbers."""
    targets = [table.column(target) for target in targets]
    inputs = list(dict.fromkeys(map(table.column, wanted)))
    for target in targets:
        if target in inputs:
            raise ValueError(f"{target!r} cannot be both the target and an input")
    if not inputs:
        results = _results(table)
        numeric = [header for header in table.columns if header not in results and table.has_numbers(header)]
        inputs = [header for header in numeric if not _labels_rows(table, header)]
    left_out = {*targets, *map(table.column, ignored)}
    inputs = [header for header in inputs if header not in left_out]
    if not inputs:
        raise ValueError(f"{table.source} has no column of numbers to predict {targets[0]!r} from")
    return inputs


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
    return {*_sample_results(table), *predictions}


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
