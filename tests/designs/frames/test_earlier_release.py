"""The files in data/release-0.1.0 were written by that release's `save`, and the digests are its own."""

import json
import tomllib
from pathlib import Path

import pytest

import designs

DATA = Path(__file__).parent / "data" / "release-0.1.0"
EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.mark.parametrize("name", ["every_key.toml", "other_keys.json", "best.toml"])
def test_its_files_load_whole_and_are_written_in_the_same_order(name):
    parse = json.loads if name.endswith(".json") else tomllib.loads
    tables = parse((DATA / name).read_text(encoding="utf-8"))
    again = designs.load(DATA / name).to_tables()
    del tables["format"]
    assert {key: json.dumps(table) for key, table in again.items()} == {
        key: json.dumps(table) for key, table in tables.items()
    }


@pytest.mark.parametrize(
    ("path", "fingerprint"),
    [
        (DATA / "every_key.toml", "c43ce2864e7443c6 95.0 330f5416f909ecf3"),
        (DATA / "best.toml", "9020c2ea6b593ee6 95.0 330f5416f909ecf3"),
        (DATA / "other_keys.json", "0b6617d43bb3c52a"),
        (EXAMPLES / "boom.toml", "030f81241a8a3c1b"),
        (EXAMPLES / "space_boom.toml", "f92434110ec7cdb7"),
    ],
    ids=lambda value: value.name if isinstance(value, Path) else "",
)
def test_its_stores_still_recognise_their_models(path, fingerprint):
    assert designs.load(path).problem().fingerprint == fingerprint


def test_keys_that_state_nothing_still_go_with_any_kind():
    model = designs.boom_model(2)
    idle = model.replace(
        objective=model.objective.to_dict() | {"static": None, "velocity": None},
        variables=[
            model.variables[0].to_dict() | {"scale": "linear", "dz": [0, 0], "sections": None},
            {"sections": "beam", "EI": [1e4, 2e4], "mirror": {}, "dx": [0, 0]},
        ],
    )
    assert idle == model.replace(variables=[*model.variables, {"sections": "beam", "EI": [1e4, 2e4]}])
