"""Which back end solves a frame's vibration."""

from enum import Enum, auto

from truss.backends.classical.division import Division
from truss.model.frame import Frame


class Backend(Enum):
    """A way to solve a frame under harmonic loads. Only the exact one gives gradients."""

    EXACT = auto()
    MESH = auto()
    MODAL_SUM = auto()


def choose_backend(frame: Frame, elements: Division | None = None, *, classical: bool = False) -> Backend:
    """A mesh if `elements` asks for one; else the modal sum if the damping or the caller needs it; else exact."""
    if elements is not None:
        return Backend.MESH
    if classical or frame.damping.modal_ratio:
        return Backend.MODAL_SUM
    return Backend.EXACT
