"""What every reader of another program's format returns."""

from typing import NamedTuple

from truss.model.frame import Frame


class Imported(NamedTuple):
    """A frame that was read from another format. It unpacks as `frame, notes`.

    Attributes
    ----------
    frame
        The frame.
    notes
        Sentences that say what was ignored, and what was assumed.
    """

    frame: Frame
    notes: list[str]
