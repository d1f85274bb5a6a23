"""Saved models predict as they did, and a bad file gets an error that names it."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import surrogates
from surrogates.saving import reading

DATA = Path(__file__).parent / "data"
X = np.random.default_rng(0).uniform(1, 3, (14, 2))
Y = X[:, 0] ** 2 / X[:, 1] + np.sin(X[:, 1])
GRADIENTS = np.c_[2 * X[:, 0] / X[:, 1], np.cos(X[:, 1]) - (X[:, 0] / X[:, 1]) ** 2]
FRESH = np.random.default_rng(1).uniform(0.5, 3.5, (9, 2))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


@pytest.mark.parametrize("gradients", [None, GRADIENTS])
@pytest.mark.parametrize(
    "model",
    [
        surrogates.Kriging(),
        surrogates.Kriging(trend="quadratic", nugget=0),
        surrogates.Kriging(theta=np.array([1.0, 2.0]), tune=False, noise_std=0.1),
        surrogates.InterveningKriging(sweeps=1, random_state=np.random.default_rng(0)),
        surrogates.InterveningKriging(sweeps=0, noise_std=0.1, bounds=[(0.5, 4), (0.5, 4)]),
    ],
)
def test_a_loaded_model_is_the_one_that_was_saved(model, gradients, path):
    surrogates.save(model.fit(X, Y, gradients=gradients), path)
    loaded = surrogates.load(path)
    assert type(loaded) is type(model)
    for option in ("return_std", "return_cov"):
        for before, after in zip(*(one.predict(FRESH, **{option: True}) for one in (model, loaded)), strict=True):
            assert after == pytest.approx(before, rel=1e-6, abs=1e-9)
    assert (loaded.noise_std_, loaded.gradient_rows_) == pytest.approx((model.noise_std_, model.gradient_rows_))
    loaded.fit(X[:8], Y[:8])


def test_names_are_kept_and_several_models_come_back_by_name(path):
    frame = pd.DataFrame(X, columns=["länge", "depth"])
    formula = surrogates.PowerVariables().fit(frame, Y)
    constant = surrogates.InterveningKriging().fit(0 * frame, Y)
    surrogates.save({"sag": formula, "mass": constant}, path)
    loaded = surrogates.load(path)
    assert loaded["sag"].predict(frame) == pytest.approx(formula.predict(frame))
    assert loaded["mass"].predict(frame) == pytest.approx(constant.predict(frame))
    assert list(loaded["mass"].feature_names_in_) == ["länge", "depth"]


@pytest.mark.parametrize("name", ["formula-0.1.0.json", "formula-version-1.json"])
def test_earlier_formulas_open_and_are_saved_as_they_were(name, path):
    formula = surrogates.load(DATA / name)
    assert str(formula) == str(surrogates.Formula.load(DATA / name))
    surrogates.save(formula, path)
    assert json.loads(path.read_text(encoding="utf-8")) == json.loads((DATA / name).read_text(encoding="utf-8"))


def test_what_cannot_be_saved_is_refused_and_replaces_nothing(path):
    path.write_text("earlier work")
    with pytest.raises(TypeError, match="Polynomial cannot be saved"):
        surrogates.save(surrogates.Polynomial().fit(X, Y), path)
    with pytest.raises(NotFittedError):
        surrogates.save(surrogates.Kriging(), path)
    with pytest.raises(TypeError, match="model and then a path"):
        surrogates.save(path, surrogates.Kriging())
    assert path.read_text() == "earlier work"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[: len(text) // 2], "not a saved formula or model"),
        (lambda text: "[" * 100_000, "not a saved formula or model"),
        (lambda text: text.replace('"version": 1', '"version": 7'), "version 7"),
        (lambda text: text.replace('"Kriging"', '"save"'), "Unknown model 'save'"),
        (lambda text: text.replace('"<f8"', '"|O"'), "damaged"),
        (lambda text: text.replace('"base64": "', '"base64": "AAAA'), "checksum"),
        (lambda text: text.replace('"offset"', '"ofset"'), "offset"),
        (lambda text: text.replace('"inputs": 2', '"inputs": 3'), "3 inputs"),
    ],
)
def test_a_damaged_file_is_named(spoil, cause, path):
    surrogates.save(surrogates.Kriging(theta=1, tune=False).fit(X, Y), path)
    path.write_text(spoil(path.read_text()))
    with pytest.raises(ValueError, match=f"model.json.*{cause}"):
        surrogates.load(path)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_any_value_may_be_wrong_without_a_crash(path):
    surrogates.save(surrogates.InterveningKriging(sweeps=0).fit(X, Y, gradients=GRADIENTS), path)
    text = path.read_text()
    rng = np.random.default_rng(0)
    refusals = []
    for _ in range(100):
        content = json.loads(text)
        parent = content
        key = "models"
        while isinstance(parent[key], list | dict) and parent[key] and rng.random() < 0.9:
            parent = parent[key]
            key = list(parent if isinstance(parent, dict) else range(len(parent)))[rng.integers(len(parent))]
        parent[key] = [None, -1, "x", [], {}, 10**30][rng.integers(6)]
        path.write_text(json.dumps(content))
        try:
            assert np.isfinite(surrogates.load(path).predict(FRESH)).all()
        except ValueError as error:
            refusals.append(str(error))
    assert len(refusals) > 50
    assert all("model.json" in message for message in refusals)


def test_pickles_and_oversized_files_are_not_opened(path, monkeypatch):
    path.write_bytes(pickle.dumps(surrogates.Kriging()))
    with pytest.raises(ValueError, match="is a pickle"):
        surrogates.load(path)
    monkeypatch.setattr(reading, "MOST_BYTES", 10)
    with pytest.raises(ValueError, match="larger than any saved model"):
        surrogates.load(path)
