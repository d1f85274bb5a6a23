"""Input that must be refused, with a message that names its cause."""

import numpy as np
import pytest

import truss
from tests.truss.beams import SECTION, line

LOADED = line(forces=[{"joint": "j1", "fy": 1}], damping={"loss_factor": 0.01})
ENERGY = truss.BandEnergy(LOADED, "m0", (10, 100))
BEAM = {"joints": ("j0", "j1"), "section": "s0"}
SPACE = {"joints": {"j0": (0, 0, 0), "j1": (1, 0, 0)}, "sections": {"s0": SECTION | {"EIy": 1e3, "GJ": 1e3}}}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"joints": {"j0": (0, 0), "j1": (0, 0)}}, "members.m0: zero length"),
        ({"joints": {"j0": (0, 0), "j1": (np.nan, 0)}}, r"joints.j1\[0\]: should be a finite number"),
        ({"joints": {"j0": (0, 0), "j1": (1, 0, 0)}}, "joints.j1: give every joint two"),
        ({"members": {"m0": BEAM | {"joints": ("j0", "J1")}}}, "members.m0: unknown joint 'J1'; did you mean 'j1'"),
        ({"members": {"m0": BEAM | {"sectoin": "s0"}}}, "members.m0: unknown key 'sectoin'; did you mean 'section'"),
        ({"members": dict.fromkeys(range(100_001), BEAM)}, "limit of 100,000"),
        ({"sections": {"s0": SECTION | {"EI": -1}}}, "sections.s0: EI: should be greater than 0"),
        ({"sections": {"s0": SECTION | {"EI": True}}}, "EI: expected a number"),
        ({"sections": {"s0": SECTION | {"E": 2e11}}}, "E does not go with"),
        ({"sections": {"s0": SECTION | {"theory": "timoshenko"}}}, "kGA is missing"),
        ({"sections": {"s0": {"shape": "tube", "diameter": 1, "thickness": 0.6, "E": 1, "density": 1}}}, "too large"),
        ({"supports": {"j0": "clampd"}}, "supports.j0: .*did you mean 'clamped'"),
        ({"supports": {"j0": ["uz"]}}, "supports.j0: uz is out of the plane"),
        ({"forces": [{"member": "m0", "at": 1.5, "fy": 1}]}, r"forces\[0\]: at: should be less than or equal to 1"),
        ({"forces": [{"member": "m0", "fy": 1}]}, "member and at"),
        ({"forces": [{"joint": "j1", "fz": 1}]}, "fz is out of the plane"),
        ({"damping": 0.02}, "bare number"),
        ({"damping": {"rayleigh": {"ratios": (0.1, 0.001), "frequencies_hz": (10, 20)}}}, "negative"),
        ({"joints": SPACE["joints"]}, "sections.s0: EIy is missing"),
        (SPACE, "members.m0: give y_axis"),
    ],
)
def test_frames(change, message):
    with pytest.raises(truss.ModelError, match=message):
        LOADED.replace(**change)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: truss.BandEnergy(LOADED, "m0", (100, 100)), r"band_hz \[100, 100\] is empty"),
        (lambda: truss.BandEnergy(LOADED, "m0", [(1, 5), (4, 9)]), "overlap"),
        (lambda: truss.BandEnergy(LOADED, "m1", (1, 2)), "unknown member 'm1'"),
        (lambda: truss.BandEnergy(LOADED, "m0", (1, 2), rtol=0), "rtol"),
        (lambda: truss.BandEnergy(LOADED.replace(damping={}), "m0", (1, 2)), "no damping"),
        (lambda: truss.BandEnergy(LOADED.replace(forces=[]), "m0", (1, 2)), "no loads"),
        (lambda: truss.BandEnergy(LOADED.replace(damping={"loss_factor": 1e-9}), "m0", (1, 9)), "limit of"),
        (lambda: truss.BandResponse(LOADED, "stress", {"member": "m0", "at": 0}, (1, 2)), "sections.s0: stress"),
        (lambda: truss.BandResponse(LOADED, "reaction", {"joint": "j1"}, (1, 2)), "unlike 'j1'"),
        (lambda: truss.BandResponse(LOADED, "velocity", 3.5, (1, 2)), "a point is a joint"),
        (lambda: truss.harmonic_response(LOADED, 1, []), "at least one load case"),
        (lambda: truss.harmonic_response(line(gravity=[{"acceleration": (0, -1)}]), 1), "only load is gravity"),
        (lambda: truss.NaturalFrequency(LOADED, 1.5), "whole number"),
        (lambda: truss.boom(10**7), "25,000 bays"),
        (lambda: ENERGY(values={"EA": 1}), "a parameter is like"),
        (lambda: ENERGY([[0, 0], [1]]), "array of numbers"),
        (lambda: ENERGY([[0, 0], [0, 0]]), "members.m0: zero length"),
        (lambda: ENERGY.value_and_gradient([[0, 0], [0, 0]]), "members.m0: zero length"),
        (lambda: ENERGY([[[0, 0], [1, 0]], [[0, 0], [np.inf, 0]]]), "joint 'j1' of geometry 1"),
        (lambda: ENERGY(np.zeros((3, 2))), r"shape \(2, 2\)"),
        (lambda: ENERGY(values={("sections", "s0", "EI"): -1}), "sections.s0: EI"),
        (lambda: ENERGY(values={("sections", "s0", "diameter"): 1}), "unknown variable value 'diameter'"),
        (lambda: ENERGY.spectrum([1, np.nan]), "frequencies_hz"),
        (lambda: ENERGY.spectrum(1e15), "elements, more than the limit"),
        (lambda: truss.harmonic_response(truss.boom(500), np.linspace(1, 9, 10**5)), "memory"),
        (lambda: truss.natural_frequencies(LOADED, 10**6), "limit of 10,000"),
        (lambda: truss.natural_frequencies(LOADED, 0), "count"),
        (lambda: truss.static_response(LOADED.replace(supports={"j0": "pinned"})), "joint 'j1' can move in uy"),
        (lambda: truss.static_response(line(base_motions=[{"dof": "uy", "velocity": 1}])), "no response at 0 Hz"),
        (
            lambda: truss.static_response(
                line(supports={"j0": ["ux"]}, base_motions=[{"dof": "uy", "displacement": 1}])
            ),
            "no support or link to the ground holds the frame in uy",
        ),
        (
            lambda: truss.static_response(
                LOADED.replace(members={"m0": BEAM | {"release_end": "pinned"}}, forces=[{"joint": "j1", "mz": 1}])
            ),
            r"forces\[0\]: nothing at joint 'j1' resists",
        ),
    ],
)
def test_calls(call, message):
    with pytest.raises(truss.ModelError, match=message):
        call()
