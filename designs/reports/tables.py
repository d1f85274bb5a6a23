"""A summary in words and tables, the same for the terminal and the report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple


class Listing(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]


def cell(value: Any) -> str:
    return "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)


def headline(summary: Mapping[str, Any]) -> str:
    spent = f"{summary['evaluations']:,} evaluations" + (" (interrupted)" if summary["interrupted"] else "")
    if "change_db" not in summary:
        return f"Best value: {summary['value']:.6g} after {spent}"
    return f"Change: {summary['change_db']:+.2f} dB after {spent}"


def findings(summary: Mapping[str, Any]) -> Iterator[str]:
    if o := summary.get("objective"):
        yield f"The {o['name']} went from {o['before']:.5g} to {o['after']:.5g} {o['unit']}."
    if robust := summary.get("robust"):
        statistic = "mean" if robust == "mean" else f"percentile {robust:g}"
        yield f"The search minimised the {statistic} of its sample of builds, to {summary['value']:+.2f} dB."
    if a := summary.get("accuracy"):
        yield (
            f"Checked again at rtol {a['rtol']:.2g}: {a['change_db']:+.2f} dB, "
            f"a difference of {abs(a['difference_db']):.1g} dB."
        )
    if t := summary.get("tolerance"):
        errors = [f"±{t['joints']:g} m on the moved joints"] if t["joints"] is not None else []
        errors += [f"±{100 * t['values']:g} % on the varied values"] if t["values"] is not None else []
        failed = f", of which {t['failures']:,} could not be solved" if t["failures"] else ""
        yield (
            f"Built to {' and '.join(errors)}: mean {t['mean']:+.1f} dB, 95th percentile "
            f"{t['percentile_95']:+.1f} dB, worst {t['worst']:+.1f} dB ({t['samples']:,} builds{failed})."
        )
    if summary["failures"]:
        yield f"{summary['failures']:,} evaluations failed; the first with {summary['first_failures'][0]}"


def listings(summary: Mapping[str, Any]) -> list[Listing]:
    """The stages, the front, the new values and the constraints, where there are any."""
    in_db = "change_db" in summary
    unit, style = (" (dB)", ".2f") if in_db else ("", ".6g")

    def level(value: float | None) -> str:
        return "" if value is None else format(value, style)

    stages = [
        [s["name"], f"{s['evaluations']:,}", level(s["gain"]), level(s["best"]), f"{s['seconds']:.1f}"]
        for s in summary["stages"]
    ]
    found = [Listing("Stages", ["stage", "evaluations", f"gain{unit}", f"best{unit}", "seconds"], stages)]
    if front := summary.get("front"):
        rows = [[design["file"], level(design["value"]), design["second"]] for design in front["designs"]]
        found.append(Listing("Trade-off", ["design", "change (dB)", f"{front['name']} ({front['unit']})"], rows))
    columns = ["table", "entry", "key", "before", "after"]
    values = [[changed[column] for column in columns] for changed in summary.get("values", ())]
    found.append(Listing("New values", columns, values))
    found.append(constraint_listing(summary["constraints"]))
    return [listing for listing in found if listing.rows]


def constraint_listing(constraints: Mapping[str, Mapping[str, Any]]) -> Listing:
    def margin(share: float | None) -> str:
        return "" if share is None else f"{100 * share:.2f} %" + (" BROKEN" if share < 0 else "")

    rows = [
        [name, c["value"], f"{c['side']} {c['limit']:.6g}", c["unit"], margin(c["margin"])]
        for name, c in constraints.items()
    ]
    return Listing("Constraints", ["constraint", "value", "limit", "unit", "margin"], rows)
