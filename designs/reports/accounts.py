"""A study's summary in words and tables, the same for the terminal and the report."""

from typing import NamedTuple

from designs.reports import listings
from designs.reports.cells import Listing
from designs.reports.summary import AsBuilt, CommandSummary, FrameSummary, Summary


class Account(NamedTuple):
    """A `headline`, the sentences that qualify it, and the tables that have any rows."""

    headline: str
    findings: list[str]
    listings: list[Listing]


def account_of(summary: Summary) -> Account:
    """What to tell the user of a study."""
    headline, findings, tables = _of_frame(summary) if isinstance(summary, FrameSummary) else _of_command(summary)
    if summary.failures:
        findings.append(f"{summary.failures:,} evaluations failed; the first with {summary.first_failures[0]}")
    return Account(headline, findings, [table for table in tables if table.rows])


def _of_command(summary: CommandSummary) -> Account:
    levels = [(name, level.value) for name, level in summary.constraints.items()]
    tables = [
        listings.stage_listing(summary.stages, in_decibels=False),
        Listing("Constraints", ["constraint", "value (met at or below 0)"], levels),
        Listing("The best design", ["variable", "value"], list(summary.variables.items())),
    ]
    return Account(f"Best value: {summary.value:.6g} after {_spent(summary)}", [], tables)


def _of_frame(summary: FrameSummary) -> Account:
    tables = [listings.stage_listing(summary.stages, in_decibels=True)]
    if summary.front:
        tables.append(listings.front_listing(summary.front))
    tables.append(listings.value_listing(summary.values, summary.units))
    tables.append(listings.constraint_listing(summary.constraints))
    if summary.accuracy and not summary.accuracy.passed:
        headline = f"No reliable result after {_spent(summary)}: the design failed its check of accuracy"
    else:
        headline = f"Change: {summary.change_db:+.2f} dB after {_spent(summary)}"
    return Account(headline, _frame_findings(summary), tables)


def _frame_findings(summary: FrameSummary) -> list[str]:
    objective = summary.objective
    change = f"{objective.before:.5g} to {objective.after:.5g} {objective.unit}"
    findings = [f"As drawn, the {objective.name} went from {change} ({objective.description})."]
    if summary.front:
        findings.append(f"It is traded against the {summary.front.name} ({summary.front.description}).")
    if summary.robust:
        statistic = "mean" if summary.robust == "mean" else f"percentile {summary.robust:g}"
        findings.append(f"The search minimised the {statistic} of its sample of builds, to {summary.value:+.2f} dB.")
    if recheck := summary.accuracy:
        difference = f"a difference of {abs(recheck.difference_db):.2g} dB"
        findings.append(f"Checked again at rtol {recheck.rtol:.2g}: {recheck.change_db:+.2f} dB, {difference}.")
    if summary.tolerance:
        findings.append(_as_built(summary.tolerance, summary.unit_system.length))
    elif summary.interrupted:
        findings.append("The design has not been checked again, for accuracy or as built.")
    return findings


def _as_built(built: AsBuilt, length_unit: str) -> str:
    errors = []
    if built.joints is not None:
        errors.append(f"±{built.joints:g} {length_unit} on the moved joints")
    if built.values is not None:
        errors.append(f"±{100 * built.values:g} % on the varied values")
    failed = f", of which {built.failures:,} could not be solved" if built.failures else ""
    return (
        f"Built to {' and '.join(errors)}: mean {built.mean:+.1f} dB, 95th percentile {built.percentile_95:+.1f} dB, "
        f"worst {built.worst:+.1f} dB ({built.samples:,} builds{failed})."
    )


def _spent(summary: Summary) -> str:
    return f"{summary.evaluations:,} evaluations" + (" (interrupted)" if summary.interrupted else "")
