"""Modes and transfer functions in the Universal File Format of modal testing."""

from truss.exchange.uff.writing import write_uff

__all__ = ["write_uff"]
