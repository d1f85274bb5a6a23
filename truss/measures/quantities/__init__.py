"""The quantities that a measure can read. A new one is a subclass of `Quantity`, and a line in `QUANTITIES`."""

from typing import Any

from truss.measures.quantities.base import Quantity
from truss.measures.quantities.energy import AbsolutePower, Energy, Power
from truss.measures.quantities.stress import Stress
from truss.measures.quantities.vectors import Acceleration, Displacement, MemberForce, Reaction, Velocity

#: By name. Energy is read over members, and the others at points.
QUANTITIES: dict[str, Quantity[Any]] = {
    "energy": Energy(),
    "displacement": Displacement(),
    "velocity": Velocity(),
    "acceleration": Acceleration(),
    "reaction": Reaction(),
    "force": MemberForce(),
    "stress": Stress(),
    "power": Power(),
    "absolute_power": AbsolutePower(),
}
