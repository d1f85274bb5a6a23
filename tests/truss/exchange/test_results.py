from math import pi

import meshio
import numpy as np
import pytest
import pyuff

import truss
from tests.truss.unit_beam import CANTILEVER_HZ, MASS, beam

PINNED = {"A": "pinned", "B": "pinned"}


def uff_sets(path, kind):
    return [data for data in pyuff.UFF(str(path)).read_sets() if data["type"] == kind]


def test_uff_modes_are_read_back_with_their_curves(tmp_path):
    truss.write_uff(beam(supports=PINNED), tmp_path / "beam.uff", modes=3)
    (nodes,), modes = uff_sets(tmp_path / "beam.uff", 15), uff_sets(tmp_path / "beam.uff", 55)
    assert [mode["freq"] for mode in modes] == pytest.approx([107.613, 430.453, 968.519], rel=1e-5)
    sine = np.sqrt(2 / MASS) * np.sin(2 * pi * np.array(nodes["x"]))
    np.testing.assert_allclose(np.abs(modes[1]["r2"]), np.abs(sine), atol=1e-4)


def test_uff_trace_lines_draw_every_piece_once(tmp_path):
    frame = truss.boom(bays=100)
    truss.write_uff(frame, tmp_path / "boom.unv", modes=0)
    traces = [trace["nodes"] for trace in uff_sets(tmp_path / "boom.unv", 82)]
    assert max(map(len, traces)) <= 250
    pairs = [[a, b] for nodes in traces for a, b in np.column_stack([nodes[:-1], nodes[1:]]) if a and b]
    assert pairs == (frame.connectivity + 1).tolist()


@pytest.mark.parametrize("hertz", [[10, 20, 30], [10, CANTILEVER_HZ, 300]])
def test_uff_transfer_functions_are_per_unit_load(tmp_path, hertz):
    frame = beam(
        damping={"loss_factor": 0.02},
        forces=[{"member": "AB", "at": 0.25, "fy": -7}],
        base_motions=[{"dof": "uy", "acceleration": 3, "case": "shaken"}],
    )
    truss.write_uff(frame, tmp_path / "beam.uff", modes=1, frequencies_hz=hertz)
    functions = [f for f in uff_sets(tmp_path / "beam.uff", 58) if (f["rsp_node"], f["rsp_dir"]) == (2, 2)]
    (nodes,), (forced, shaken) = uff_sets(tmp_path / "beam.uff", 15), functions
    assert (nodes["x"][forced["ref_node"] - 1], forced["ref_dir"], forced["func_type"]) == (0.25, 2, 4)
    np.testing.assert_allclose(forced["x"], hertz, rtol=1e-5)
    np.testing.assert_allclose(-7 * forced["data"], truss.harmonic_response(frame, hertz).displacement("B")[:, 1])
    np.testing.assert_allclose(
        3 * shaken["data"], truss.harmonic_response(frame, hertz, "shaken").acceleration("B")[:, 1]
    )


@pytest.mark.parametrize("suffix", [".vtu", ".vtk"])
def test_vtk_shapes_are_read_back(tmp_path, suffix):
    frame, path = (
        beam((0, 1), supports=PINNED, forces=[{"member": "AB", "at": 0.5, "fx": 1}]),
        tmp_path / f"beam{suffix}",
    )
    truss.write_vtk(truss.natural_modes(frame, 2), path)
    mesh = meshio.read(path)
    sine = np.sqrt(2 / MASS) * np.abs(np.sin(2 * pi * mesh.points[:, 1]))
    np.testing.assert_allclose(np.abs(mesh.point_data["mode_2_430.452Hz"]), np.outer(sine, [1, 0, 0]), atol=1e-8)
    assert np.linalg.norm(np.diff(mesh.points[mesh.cells_dict["line"]], axis=1), axis=2).sum() == pytest.approx(1)

    response = truss.harmonic_response(frame.replace(damping={"loss_factor": 0.1}), [100])
    truss.write_vtk(response, path)
    largest = response.displacement(member="AB", at=0.5)[0, 0]
    assert meshio.read(path).point_data["response_1_100Hz_imag"].min() == pytest.approx(largest.imag)
    truss.write_vtk(truss.static_response(frame), path)
    assert meshio.read(path).point_data["displacement"].max() == pytest.approx(1 / (48 * 12.86e3))
    truss.write_vtk(frame, path)
    assert meshio.read(path).points.tolist() == [[0, 0, 0], [0, 1, 0]]


def test_a_frame_with_no_modes_still_has_its_geometry(tmp_path):
    with pytest.warns(UserWarning, match="0 modes"):
        truss.write_uff(beam(section={"EA": 1, "EI": 1, "mass_per_length": 0}), tmp_path / "beam.uff")
    assert pyuff.UFF(str(tmp_path / "beam.uff")).get_set_types().tolist() == [15, 82]
