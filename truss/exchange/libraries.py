"""The libraries that only some formats need."""

import importlib
from types import ModuleType

from truss.errors import ModelError


def optional_library(name: str) -> ModuleType:
    """Import a library, or say how to install it."""
    try:
        return importlib.import_module(name)
    except ImportError:
        raise ModelError(f"this format needs {name}: pip install 'quietframe[exchange]'") from None
