"""A study's outcome as plain data: what `--json` prints, and what the report is rebuilt from."""

import platform
from collections.abc import Mapping
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from designs.frames.problem import FrameProblem
from designs.frames.quantities import Quantity
from designs.problems.problem import Problem
from designs.studies.fronts import Front
from designs.studies.result import Result

Summary = dict[str, Any]
PACKAGES = ("quietframe", "numpy", "scipy", "numba", "scikit-learn")
MOST_FAILURES = 20


def summarise(problem: Problem, result: Result, settings: Mapping[str, Any]) -> Summary:
    nominal = getattr(problem, "nominal", problem)
    summary = {
        "value": result.fun,
        "evaluations": result.nfev,
        "interrupted": result.interrupted,
        "variables": dict(zip(problem.names, result.x.tolist(), strict=True)),
        "stages": [asdict(stage) for stage in result.stages],
        "constraints": {
            name: {"value": value, "side": "max", "limit": 0.0, "margin": None, "unit": ""}
            for name, value in result.constraints.items()
        },
        "failures": len(result.failures),
        "first_failures": result.failures["error"].head(MOST_FAILURES).tolist(),
        "settings": dict(settings),
        "versions": {"python": platform.python_version()} | {name: version(name) for name in PACKAGES},
    }
    return _of_frame(nominal, result, summary) if isinstance(nominal, FrameProblem) else summary


def _of_frame(problem: FrameProblem, result: Result, summary: Summary) -> Summary:
    model, objective, space, x = problem.model, problem.objective, problem.design_map, result.x
    first = next((stage for stage in summary["stages"] if stage["best"] is not None), None)
    if first and model.tolerance.robust is None:
        first["gain"] = 0.0 - first["best"]
    before, after = problem.measure(), problem.measure(space.coordinates(x), space.values(x))
    found: Summary = {
        "change_db": problem(x),
        "objective": {
            "name": objective.label,
            "before": objective.shown(before),
            "after": objective.shown(after),
            "unit": objective.unit,
        },
        "robust": model.tolerance.robust,
        "joints": dict(zip(model.frame.joints, space.coordinates(x).tolist(), strict=True)),
        "values": [
            dict(zip(("table", "entry", "key"), parameter, strict=True))
            | {"before": model.frame.value(parameter), "after": value}
            for parameter, value in space.values(x).items()
        ],
        "constraints": {limit.name: limit.reading(x) for limit in problem.limits},
        "accuracy": result.checks.get("accuracy"),
    }
    if spread := result.checks.get("spread"):
        widths = {
            "joints": model.joint_tolerance if space.motion.nnz else None,
            "values": model.tolerance.values if space.parameters else None,
        }
        found["tolerance"] = widths | spread.summary()
    return found | {key: entry for key, entry in summary.items() if key not in found}


def summarise_front(problem: Problem, second: Quantity, front: Front, settings: Mapping[str, Any]) -> Summary:
    """That of the front's quietest design, with the whole front in place of its search's stages."""
    designs = [
        {"value": level, "second": abs(other), "x": x.tolist(), "file": f"front-{number}.toml"}
        for number, ((level, other), x) in enumerate(zip(front.values.tolist(), front.x, strict=True), 1)
    ]
    return summarise(problem, front.results[-1], settings) | {
        "evaluations": front.nfev,
        "interrupted": front.interrupted,
        "stages": [],
        "front": {"name": second.label, "unit": second.unit, "designs": designs},
    }
