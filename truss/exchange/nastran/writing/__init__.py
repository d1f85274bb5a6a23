"""A frame as a Nastran deck for normal modes, meshed finely enough for a band."""

from truss.exchange.nastran.writing.job import write_nastran

__all__ = ["write_nastran"]
