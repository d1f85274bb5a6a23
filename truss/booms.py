"""The reference problem: a plane boom of square bays, clamped at one end."""

from truss.errors import ModelError
from truss.measures.exact import BandEnergy
from truss.model.frame import MAX_MEMBERS, Frame


def boom(bays: int = 10) -> Frame:
    """Joints `J0`, `J1`, … alternate between y = 0 and y = 1 m; a member is named after its two joints."""
    if bays not in range(1, MAX_MEMBERS // 4 + 1):
        raise ModelError(f"a boom has from 1 to {MAX_MEMBERS // 4:,} bays, not {bays}")
    pairs = [(j + a, j + b) for j in range(0, 2 * bays, 2) for a, b in ((0, 2), (1, 3), (1, 2), (2, 3))]
    return Frame(
        sections={"beam": {"EA": 69.87e6, "EI": 12.86e3, "mass_per_length": 2.74}},
        joints={f"J{j}": divmod(j, 2) for j in range(2 * bays + 2)},
        members={f"J{a}-J{b}": {"joints": (f"J{a}", f"J{b}"), "section": "beam"} for a, b in pairs},
        supports={"J0": "clamped", "J1": "clamped"},
        damping={"mass_proportional": 20.0},
        forces=[{"member": "J0-J2", "at": 0.5, "fy": 1.0}],
    )


def boom_energy(bays: int = 10, rtol: float = 1e-4) -> BandEnergy:
    """The energy of the boom's end vertical, averaged over 150–250 Hz."""
    return BandEnergy(boom(bays), f"J{2 * bays}-J{2 * bays + 1}", (150, 250), rtol)
