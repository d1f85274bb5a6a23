"""Opening saved models."""

import json
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from pydantic import BaseModel, Field, ValidationError
from sklearn.base import BaseEstimator

from surrogates.columns import Columns
from surrogates.files import FilePath
from surrogates.formulas import storage
from surrogates.formulas.formula import Formula
from surrogates.saving.models import FORMAT, MOST_BYTES, VERSION
from surrogates.saving.values import decoded

Model: TypeAlias = BaseEstimator | Formula
_PICKLE_START = b"\x80"


class Saved(NamedTuple):
    """What a file holds: a model for each of the target columns."""

    models: tuple[Model, ...]
    columns: Columns
    by_name: bool = False  # Whether they were saved as a dict.


class _Header(BaseModel, strict=True):
    format: Literal["quietframe formula", "quietframe model"]
    version: int


class _Content(BaseModel, extra="forbid"):
    format: str
    version: int
    by_name: bool
    columns: Columns
    models: list[object] = Field(min_length=1)


def load(path: FilePath) -> Model | dict[str, Model]:
    """Read what `save` or `quietframe fit` wrote. Nothing in the file is run as code.

    Parameters
    ----------
    path : str or Path

    Returns
    -------
    regressor, Formula or dict
        Ready to predict. Models that were saved together come as a dict, by the names of their responses.

    Raises
    ------
    OSError
        If the file cannot be opened.
    ValueError
        If it is no saved model, is damaged, comes from a later release, or is larger than 250 MB.
    """
    saved = read(path)
    if not saved.by_name:
        return saved.models[0]
    return {target.name: model for target, model in zip(saved.columns.targets, saved.models, strict=True)}


def read(path: FilePath) -> Saved:
    """As `load`, with the columns of the table that the models were fitted to."""
    with Path(path).open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise ValueError(f"{path} is larger than any saved model ({MOST_BYTES:,} bytes).")
    if content.startswith(_PICKLE_START):
        raise ValueError(f"{path} is a pickle, which could run code; save the model with surrogates.save.")
    try:
        text = content.decode("utf-8-sig")
        header = _Header.model_validate_json(text)
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not a saved model: it is not UTF-8 text.") from error
    except ValidationError as error:
        raise ValueError(f"{path} is not a saved formula or model. {storage.main_fault(error)}") from error

    if header.format != FORMAT:
        formula, columns = storage.from_text(text, Formula, path)
        return Saved((formula,), columns)
    if header.version != VERSION:
        raise ValueError(f"{path} is of version {header.version}, but this release reads version {VERSION}.")
    try:
        return _models(text)
    except ValidationError as error:
        raise ValueError(f"{path} is damaged. {storage.main_fault(error)}") from error
    # Arrays of the wrong shapes fail in any of these ways as the model is built again.
    except (ValueError, TypeError, LookupError, ArithmeticError) as error:
        raise ValueError(f"{path} is damaged: {error}") from error


def _models(text: str) -> Saved:
    content = _Content.model_validate(json.loads(text, object_hook=decoded))
    models = tuple(model for model in content.models if isinstance(model, Model))
    if len(models) < len(content.models):
        raise ValueError("one of its models is of no known kind")
    content.columns.check([len(one.names) if isinstance(one, Formula) else one.n_features_in_ for one in models])
    return Saved(models, content.columns, content.by_name)
