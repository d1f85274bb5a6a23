"""Everything that a model asks to know of its frame as it stands."""

from collections.abc import Sequence

from designs.frames.constraints.kinds import default_bounds, stated_bounds
from designs.frames.keys import by_name
from designs.frames.quantities.kinds import read_result
from designs.frames.quantities.meter import Meter
from designs.frames.quantities.quantity import QuantityEntry
from designs.frames.quantities.static import WorstStress
from designs.frames.records import Evaluation, ObjectiveReading, PlainData
from designs.frames.tables import ModelTables
from designs.frames.variables.variable import Values
from designs.problems.space import Array
from truss.errors import within
from truss.model.frame import Frame


def evaluate_model(model: ModelTables) -> PlainData:
    """A model's objective, results and constraints as it stands: what `quietframe evaluate --json` prints.

    Returns
    -------
    dict
        `objective` has its `name`, `value`, `unit` and `description`, and a key such as `band_energy` repeats the
        value. `results` has rows of `value`, `unit` and `description` under each name. `constraints` has those
        three with `side`, `limit` and `margin`, which is negative where a limit is broken. Where they apply, there
        are also `place`, `dof`, `frequency_hz` and `phase_deg`. `total_mass` is in the model's `units`, as all is.

    Raises
    ------
    ModelError
        Names the quantity that cannot be computed, and the cause.
    """
    return evaluate_frame(model).to_dict()


def evaluate_frame(model: ModelTables) -> Evaluation:
    """What `evaluate_model` gives, as records."""
    frame = model.frame
    objective = None
    if model.objective:
        with within("objective"):
            objective = read_objective(model.objective, model.objective.meter(frame))

    results = {}
    for name, quantity in by_name(model.results).items():
        with within(name):
            results[name] = quantity.rows(frame)

    scope = model.limit_scope()
    bounds = stated_bounds(scope, model.constraints)
    if model.original_joints:  # Otherwise the default limits refer to this very frame, and say nothing of it.
        bounds += default_bounds(scope, model.constraints)
    constraints = {bound.name: bound.reading(model.design_map.start) for bound in bounds}
    return Evaluation(frame.units, frame.total_mass, frame.unit_system.mass, objective, results, constraints)


def read_objective(
    objective: QuantityEntry, meter: Meter, xy: Array | None = None, values: Values | None = None
) -> ObjectiveReading:
    """The objective for its meter's frame, or with other coordinates and values."""
    value, frequency_hz, place = meter.read(xy, values)
    return ObjectiveReading(objective.key, objective.label, value, meter.unit, meter.description, frequency_hz, place)


def whole_response(
    frame: Frame, case: str | None = None, *, static: bool = False, frequencies_hz: Sequence[float] | None = None
) -> list[QuantityEntry]:
    """Results for every joint, support and member end: under `static` loads, or else at `frequencies_hz`.

    Static ones include the worst stress in any member whose section gives one.
    """
    ends = [{"member": member, "at": at} for member in frame.members for at in (0, 1)]
    stressed = [name for name, member in frame.members.items() if frame.sections[member.section].has_stress]
    places: dict[str, Sequence[object]] = {
        "displacement": list(frame.joints),
        "reaction": list(frame.supports),
        "force": ends,
        "stress": [{"member": member, "at": at} for member in stressed for at in (0, 1)],
    }
    analysis: dict[str, object]
    if static:
        analysis = {"static": True, "case": frame.static_case(case)}
    else:
        analysis = {"frequencies_hz": frequencies_hz, "case": frame.vibration_cases(case)}
        places["energy"] = list(frame.members)
        places["power"] = ends
    results = [read_result({kind: listed} | analysis) for kind, listed in places.items() if listed]
    if static and stressed:
        results.append(WorstStress(name="worst stress", stressed=tuple(stressed), case=frame.static_case(case)))
    return results
