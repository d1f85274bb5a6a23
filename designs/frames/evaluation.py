"""Everything that a model asks to know of its frame as it stands."""

from typing import Any

from designs.frames.constraints import bounds_of
from designs.frames.model import Model, by_name
from designs.frames.results import Output
from truss.errors import within
from truss.model.frame import Frame


def evaluate_model(model: Model) -> dict[str, Any]:
    """The objective, results and constraints, as the plain data that `quietframe evaluate --json` prints."""
    frame, found = model.frame, {}
    if objective := model.objective:
        with within("objective"):
            value = objective.value(frame)
        described = {"name": objective.label, "value": value, "unit": objective.unit}
        found = {objective.key: value, "objective": described}
    results = {}
    for name, output in by_name(model.results).items():
        with within(name):
            results[name] = output.report(frame)
    limits = bounds_of(by_name(model.constraints), model.design_map)
    constraints = {limit.name: limit.reading(model.design_map.start) for limit in limits}
    return found | {"total_mass": frame.total_mass, "results": results, "constraints": constraints}


def whole_response(frame: Frame, case: str | None = None, **analysis: Any) -> list[Output]:
    """Outputs for every joint, support and member end, with `static=True` or at `frequencies_hz`."""
    ends = [{"member": member, "at": at} for member in frame.members for at in (0, 1)]
    stressed = {name for name, section in frame.sections.items() if section.given("shape", "extreme_fibre")}
    places: dict[str, list[Any]] = {
        "displacement": list(frame.joints),
        "reaction": list(frame.supports),
        "force": ends,
        "stress": [end for end in ends if frame.members[str(end["member"])].section in stressed],
    }
    if not analysis.get("static"):
        places |= {"energy": list(frame.members), "power": ends}
    analysis["case"] = frame.case(case)
    return [Output(**analysis | {kind: listed}) for kind, listed in places.items() if listed]
