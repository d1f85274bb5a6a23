"""A summary's stored form, `result.json`."""

import json
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from designs.frames.recheck import TOLERATED_DB
from designs.reports.summary import CommandSummary, FrameSummary, Summary
from truss.files import write_text

FORMAT = 2


def write_summary(summary: Summary, path: Path) -> None:
    """Write the whole summary, with the version of its format."""
    stored = {"format": FORMAT} | summary.model_dump(mode="json")
    write_text(path, json.dumps(stored, indent=1, allow_nan=False))


def read_summary(path: Path) -> Summary:
    """The summary that any release stored at `path`. Raises `ValueError` if it is damaged or of a newer format."""
    try:
        stored = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    if not isinstance(stored, dict) or stored.get("format") not in range(1, FORMAT + 1):
        raise ValueError(f"{path} is not a study's summary in a format that this release reads, 1 to {FORMAT}")
    try:
        if "change_db" not in stored:
            return CommandSummary.model_validate(stored)
        return FrameSummary.model_validate(_from_format_1(stored) if stored["format"] == 1 else stored)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{path} is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"{path} is damaged: {error!r}") from None


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 knew only SI and means over bands, and did not judge its recheck."""
    described = {"description": "if over a band, its mean"}
    recheck = stored["accuracy"]
    front = stored.get("front")
    return stored | {
        "units": "m-kg-s",
        "objective": stored["objective"] | described,
        "constraints": {name: reading | described for name, reading in stored["constraints"].items()},
        "accuracy": recheck and recheck | {"passed": abs(recheck["difference_db"]) <= TOLERATED_DB},
        "front": front and front | described,
    }
