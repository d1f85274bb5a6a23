"""Laws that every frame obeys, on random frames."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import truss
from tests.truss.beams import random_frame

F = np.array([3.0, 87, 410, 2900])
frames = given(st.integers(0, 10**6), st.sampled_from([2, 3]))
few = settings(max_examples=8)


def energies(frame, members=("m1", "m3")):
    return truss.BandEnergy(frame, members, (50, 100)).spectrum(F)


@few
@frames
def test_reciprocity(seed, dimension):
    forces = [{"joint": "j2", "mz": 1, "case": "a"}, {"member": "m5", "at": 0.4, "fy": 1, "case": "b"}]
    a, b = truss.harmonic_response(random_frame(seed, dimension).replace(forces=forces), F, ["a", "b"])
    assert_allclose(a.displacement(member="m5", at=0.4)[:, 1], b.displacement("j2")[:, -1], rtol=1e-8)


@few
@frames
def test_power_balance(seed, dimension):
    frame = random_frame(seed, dimension, attachments=False)
    response = truss.harmonic_response(frame, F)
    supplied = 0
    for force in frame.forces:
        velocity = response.velocity(force.joint, member=force.member, at=force.at)[:, :dimension]
        supplied += (velocity.conj() @ force.components[:dimension] * force.phasor).real / 2
    assert_allclose(sum(response.dissipation(member) for member in frame.members), supplied, rtol=1e-8)
    for member in ("m0", "m1"):
        entering, leaving = response.power_flow(member, [0, 1]).T
        assert_allclose(entering - leaving, response.dissipation(member), rtol=1e-6)


@few
@frames
def test_rotation(seed, dimension):
    tables = random_frame(seed, dimension, attachments=False).to_dict()
    vector = np.random.default_rng(seed).normal(size=3) * ([0, 0, 1] if dimension == 2 else 1)
    turn = Rotation.from_rotvec(vector).as_matrix()[:dimension, :dimension]
    before = energies(truss.Frame(**tables))
    tables["joints"] = {name: tuple(turn @ xy + 100) for name, xy in tables["joints"].items()}
    if dimension == 3:
        for member in tables["members"].values():
            member["y_axis"] = tuple(turn @ member["y_axis"])
    for force in tables["forces"]:
        names = ["fx", "fy", "fz"][:dimension]
        force |= dict(zip(names, turn @ [force[name] for name in names], strict=True))
    assert_allclose(energies(truss.Frame(**tables)), before, rtol=1e-8)


@few
@frames
def test_renumbering_and_reversing(seed, dimension):
    frame = random_frame(seed, dimension)
    tables = frame.to_dict()
    random = np.random.default_rng(seed)
    for table in ("joints", "members"):
        tables[table] = {str(name): tables[table][name] for name in random.permutation(list(tables[table]))}
    for member in tables["members"].values():
        member["joints"] = member["joints"][::-1]
        member["release_start"] = member.pop("release_end", ())
    tables["forces"][1]["at"] = 1 - tables["forces"][1]["at"]
    assert_allclose(energies(truss.Frame(**tables)), energies(frame), rtol=1e-8)


@few
@given(st.integers(0, 10**6), st.sampled_from([2, 3]), st.floats(-8, -0.1))
def test_splitting_a_member_anywhere(seed, dimension, log_fraction):
    frame = random_frame(seed, dimension)
    tables = frame.to_dict()
    tables["joints"]["cut"] = tuple(frame.xy[2] + 10**log_fraction * (frame.xy[3] - frame.xy[2]))
    whole = tables["members"]["m2"]
    tables["members"] |= {"m2": whole | {"joints": ("j2", "cut")}, "rest": whole | {"joints": ("cut", "j3")}}
    assert_allclose(energies(truss.Frame(**tables), ["m2", "rest"]), energies(frame, "m2"), rtol=1e-7)


@few
@given(st.integers(0, 10**6), st.sampled_from([2, 3]), st.floats(-3, 4), st.floats(-4, 4))
def test_change_of_units(seed, dimension, log_length, log_mass):
    frame = random_frame(seed, dimension, attachments=False)
    length = 10**log_length
    mass = 10**log_mass
    factors = dict.fromkeys(["diameter", "thickness", "width", "height"], length)
    factors |= dict.fromkeys(["fx", "fy", "fz"], mass * length) | {"E": mass / length, "density": mass / length**3}
    tables = frame.moved(frame.xy * length).to_dict()
    for part in (*tables["sections"].values(), *tables["forces"]):
        part |= {key: part[key] * factor for key, factor in factors.items() if key in part}
    assert_allclose(energies(truss.Frame(**tables)), energies(frame) * mass * length**2, rtol=1e-8)


@few
@frames
def test_measures_read_what_the_response_shows(seed, dimension):
    frame = random_frame(seed, dimension)
    response = truss.harmonic_response(frame, F)
    point = {"member": "m1", "at": 0.6}
    for quantity, where, amplitude in [
        ("displacement", {"joint": "j3", "dof": "rz"}, response.displacement("j3")[:, -1]),
        ("velocity", {"member": "m5", "at": 1, "dof": "rz"}, response.velocity(member="m5", at=1)[:, -1]),
        ("acceleration", {**point, "dof": "uy"}, response.acceleration(**point)[:, 1]),
        ("reaction", {"joint": "j2"}, response.reaction("j2")[:, 1]),
        ("force", {**point, "dof": "mz"}, response.member_force(**point)[:, -1]),
    ]:
        assert_allclose(truss.BandResponse(frame, quantity, where, (50, 60)).spectrum(F), abs(amplitude) ** 2 / 2)
    power = truss.BandResponse(frame, "power", point, (50, 60))
    assert_allclose(power.spectrum(F), response.power_flow(**point), rtol=1e-6)
    stress = truss.BandResponse(frame, "stress", point, (87 - 1e-4, 87 + 1e-4))
    assert_allclose([stress(), stress.spectrum(87)], response.stress(**point)[1] ** 2 / 2, rtol=1e-4)
