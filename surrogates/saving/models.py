"""The regressors that can be saved. A file can name these classes and no others."""

import surrogates
from surrogates.capabilities import Saveable
from surrogates.options import check_choice

FORMAT = "quietframe model"
VERSION = 1
MOST_BYTES = 250_000_000

SAVEABLE = ("Kriging", "InterveningKriging", "SpectrumSurrogate")


def class_named(name: str) -> type[Saveable]:
    """The class of that public name. It is imported only now, so that opening a formula stays quick."""
    check_choice("model", name, SAVEABLE)
    return getattr(surrogates, name)
