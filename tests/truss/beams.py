"""Small frames with known answers, and random ones."""

import numpy as np

import truss

EA = 69.87e6
EI = 12.86e3
MASS = 2.74
SECTION = {"EA": EA, "EI": EI, "mass_per_length": MASS}


def line(xs=(0, 1), supports=None, sections=None, **tables):
    """Members `m0`, `m1`, … between joints `j0`, `j1`, … along x; a cantilever unless told otherwise."""
    sections = sections or [SECTION] * (len(xs) - 1)
    return truss.Frame(
        sections={f"s{i}": section for i, section in enumerate(sections)},
        joints={f"j{i}": (x, 0) for i, x in enumerate(xs)},
        members={f"m{i}": {"joints": (f"j{i}", f"j{i + 1}"), "section": f"s{i}"} for i in range(len(xs) - 1)},
        supports={"j0": "clamped"} if supports is None else supports,
        **tables,
    )


def wavenumber(frequency_hz, loss=0.0, alpha=0.0):
    """Of bending in `SECTION`, under a loss factor and mass-proportional damping."""
    omega = 2 * np.pi * np.asarray(frequency_hz, float)
    return (MASS * (omega**2 - 1j * alpha * omega) / (EI * (1 + 1j * loss))) ** 0.25


def frequency_at(kL):
    """The frequency in hertz at which a beam of unit length has this wavenumber."""
    return np.asarray(kL) ** 2 * np.sqrt(EI / MASS) / (2 * np.pi)


def tip_receptance(frequency_hz, loss=0.0, alpha=0.0):
    """Of a unit cantilever: deflection at its tip under a force there."""
    k = wavenumber(frequency_hz, loss, alpha)
    return (np.sin(k) - np.cos(k) * np.tanh(k)) / (EI * (1 + 1j * loss) * k**3 * (np.cos(k) + 1 / np.cosh(k)))


def random_frame(seed, dimension, *, attachments=True):
    """A ring of five joints with a cross member, two sections, and loads on a joint and on a member."""
    random = np.random.default_rng(seed)
    angles = 2 * np.pi * np.arange(5) / 5
    xyz = np.c_[np.cos(angles), np.sin(angles), np.zeros(5)] + random.uniform(-0.2, 0.2, (5, 3))
    steel = {"E": 210e9, "poisson": 0.3, "density": 7800}
    members = {
        f"m{i}": {"joints": (f"j{a}", f"j{b}"), "section": ("tube", "bar")[i % 2]}
        for i, (a, b) in enumerate([(0, 1), (1, 2), (2, 3), (3, 4), (4, 0), (1, 3)])
    }
    if dimension == 3:
        for member in members.values():
            member["y_axis"] = (*random.uniform(-0.5, 0.5, 2), 1.0)

    def vector(names):
        return dict(zip(names, random.normal(size=dimension), strict=False))

    tables = {
        "sections": {
            "tube": {**steel, "shape": "tube", "diameter": 0.05, "thickness": 0.004},
            "bar": {**steel, "shape": "rectangle", "width": 0.03, "height": 0.05, "theory": "timoshenko"},
        },
        "joints": {f"j{i}": tuple(xyz[i, :dimension]) for i in range(5)},
        "members": members,
        "supports": {"j0": "clamped"},
        "damping": {"mass_proportional": 15, "stiffness_proportional": 1e-5, "loss_factor": 0.03},
        "forces": [
            {"joint": "j2", **vector(["fx", "fy", "fz"])},
            {"member": "m3", "at": random.uniform(0.1, 0.9), **vector(["fx", "fy", "fz"]), "phase_deg": 40},
        ],
    }
    if attachments:
        members["m5"]["release_end"] = "pinned"
        tables |= {
            "masses": [{"joint": "j3", "mass": 2.0, "inertia": 0.01, "offset": (0.1, 0.05, -0.1)[:dimension]}],
            "springs": [
                {"joint": "j2", "dof": "uy", "stiffness": 1e5},
                {"joints": ("j1", "j4"), "direction": (1, 2, 3)[:dimension], "stiffness": 2e5},
            ],
            "dashpots": [{"joints": ("j2", "j4"), "dof": "ux", "coefficient": 50.0}],
            "ties": [{"joints": ("j1", "j2"), "dofs": ["rz"]}],
            "distributed_loads": [{"member": m, **vector(["fx", "fy", "fz"])} for m in ("m0", "m1")],
            "unbalances": [{"joint": "j4", "unbalance": 1e-6}],
            "base_motions": [{"dof": "uy", "acceleration": 0.3}],
            "gravity": [{"acceleration": (0.0, -9.81, 2.0)[:dimension]}],
        }
    return truss.Frame(**tables)
