"""What is said about a fit to a table: as text for a reader, and as plain data."""

import surrogates
from designs.tables.fitting import TableFit
from designs.tables.names import split_unit
from surrogates.columns import Column


def fit_facts(found: TableFit, inputs: tuple[Column, ...]) -> dict[str, object]:
    """The fit as plain data. What does not apply to its kind of model is None."""
    model = found.model
    return {
        "formula": _formula_text(found, inputs),
        "target": found.target.name,
        "inputs": [column.name for column in inputs],
        "units": {column.name: column.unit for column in (*inputs, found.target) if column.unit},
        "categories": {column.name: column.categories for column in inputs if column.categories},
        "rows": len(found.rows),
        "folds": found.folds,
        "cross_validation_rmse": found.cross_validation_rmse,
        "training_rmse": found.training_rmse,
        "target_std": found.target_std,
        "better_than_mean": found.beats_the_mean,
        "noise_std": None if isinstance(model, surrogates.Formula) else model.noise_std_,
        "coverage_95": found.coverage,
    }


def fit_lines(found: TableFit, inputs: tuple[Column, ...]) -> list[str]:
    """The fit in words."""
    names = _short_names([*inputs, found.target])
    target = names[found.target]
    unit = f" {found.target.unit}".rstrip()
    formula = _formula_text(found, inputs)
    lines = [f"{target} by kriging" if formula is None else f"{target} = {formula}", ""]
    if units := [f"{name} in {column.unit}" for column, name in names.items() if column.unit]:
        lines.append(f"units: {', '.join(units)}")
    for column in inputs:
        if column.categories:
            meaning = "" if formula is None else f"; [{names[column]}=...] is 1 for that category, and 0 for the others"
            lines.append(f"categories of {names[column]}: {', '.join(column.categories)}{meaning}")

    lines += [
        f"fitted to {len(found.rows)} rows of {', '.join(names[column] for column in inputs)}",
        f"cross-validation RMSE: {found.cross_validation_rmse:.6g}{unit} ({found.folds} fresh searches)",
        f"training RMSE: {found.training_rmse:.6g}{unit}",
        f"standard deviation of {target}: {found.target_std:.6g}{unit}",
    ]
    if not isinstance(found.model, surrogates.Formula):
        lines.append(f"noise in {target}: {found.model.noise_std_:.3g}{unit}")
        lines.append(f"held-out rows within their 95 % intervals: {100 * (found.coverage or 0):.0f} %")
    if not found.beats_the_mean:
        lines.append(
            f"This model is no better than the mean, whose cross-validation RMSE is {found.mean_rmse:.6g}{unit}."
        )
    return lines


def _formula_text(found: TableFit, inputs: tuple[Column, ...]) -> str | None:
    """The formula in names without their units."""
    if not isinstance(found.model, surrogates.Formula):
        return None
    names = _short_names([*inputs, found.target])
    symbols = []
    for column in inputs:
        symbols += [f"[{names[column]}={label}]" for label in column.categories] or [names[column]]
    return str(found.model.renamed(symbols))


def _short_names(columns: list[Column]) -> dict[Column, str]:
    """Each header without its unit, unless that is all that tells it from another."""
    names = [split_unit(column.name)[0] for column in columns]
    return {
        column: name if names.count(name) == 1 else column.name for column, name in zip(columns, names, strict=True)
    }
