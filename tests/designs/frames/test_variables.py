import numpy as np
import pytest

import truss
from designs.frames.groups import panels, variable_groups
from designs.frames.variables.design_map import DesignMap
from designs.frames.variables.kinds import read_variables

MOVE = (-0.1, 0.2)
GABLE = truss.Frame(
    sections={
        name: {"shape": "tube", "diameter": diameter, "thickness": 0.002, "E": 70e9, "density": 2700}
        for name, diameter in (("post", 0.04), ("rafter", 0.02))
    },
    joints={"A": (0, 0), "B": (0, 1), "C": (1, 2), "D": (2, 1), "E": (2, 0)},
    members={
        a + b: {"joints": (a, b), "section": "post" if a in "AD" else "rafter"} for a, b in ["AB", "BC", "CD", "DE"]
    },
    springs=[{"joint": "C", "dof": "uy", "stiffness": 2e3}],
    dashpots=[{"joint": "C", "dof": "uy", "coefficient": 0}],
)


def space(*tables, frame=GABLE):
    return DesignMap(frame, [read_variables(table) for table in tables])


def moved(space, x):
    return dict(zip(space.frame.joints, space.coordinates(np.array(x)).round(12).tolist(), strict=True))


def test_each_listed_joint_moves_by_itself_in_the_order_given():
    free = space({"joints": ["D", "B"], "dx": MOVE, "dy": MOVE})
    assert [variable.name for variable in free.variables] == ["dx_D", "dy_D", "dx_B", "dy_B"]
    assert moved(free, [1, 2, 3, 4]) == {"A": [0, 0], "B": [3, 5], "C": [1, 2], "D": [3, 3], "E": [2, 0]}


@pytest.mark.parametrize("joints", [["B", "C"], ["B", "C", "D"]])
def test_a_mirror_keeps_the_frame_symmetric(joints):
    mirrored = space({"joints": joints, "dx": MOVE, "dy": MOVE, "mirror": {"x": 1}})
    assert [variable.name for variable in mirrored.variables] == ["dx_B", "dy_B", "dy_C"]
    found = moved(mirrored, [0.1, 0.2, 0.3])
    assert (found["B"], found["C"], found["D"]) == ([0.1, 1.2], [1, 2.3], [1.9, 1.2])


def test_two_mirrors_give_four_images():
    square = truss.Frame(joints={"A": (1, 1), "B": (-1, 1), "C": (-1, -1), "D": (1, -1)})
    found = moved(space({"joints": "A", "dx": MOVE, "mirror": {"x": 0, "y": 0}}, frame=square), [1])
    assert found == {"A": [2, 1], "B": [-2, 1], "C": [-2, -1], "D": [2, -1]}


def test_linked_joints_move_as_one_and_linked_values_keep_their_ratio():
    linked = space(
        {"joints": ["B", "D"], "dy": MOVE, "together": True},
        {"sections": ["post", "rafter"], "diameter": (0.03, 0.08), "together": True},
        {"springs": [0], "stiffness": (1e2, 1e5), "scale": "log"},
        {"dashpots": 0, "coefficient": (0, 9)},
    )
    x = np.array([0.5, 0.06, 4, 7])
    assert (moved(linked, x)["B"], moved(linked, x)["D"]) == ([0, 1.5], [2, 1.5])
    assert list(linked.values(x).values()) == pytest.approx([0.06, 0.03, 1e4, 7])
    assert list(linked.values(linked.start).values()) == [0.04, 0.02, 2e3, 0]
    assert linked.bounds[2].tolist() == [2, 5]


@pytest.mark.parametrize("limits", [(100, 30000), (7, 2000.1), (300, 123456.7), (2e3, 9e3)])
def test_a_log_scaled_value_keeps_within_its_range_and_reaches_both_ends(limits):
    spring = space({"springs": [0], "stiffness": limits, "scale": "log"})
    [(low, high)] = spring.bounds

    def stiffness(x):
        return spring.values(np.array([x]))["springs", 0, "stiffness"]

    assert (stiffness(low), stiffness(high)) == limits
    assert limits[0] <= stiffness(np.nextafter(low, high)) < stiffness(np.nextafter(high, low)) <= limits[1]
    assert stiffness(high + 1) == pytest.approx(10 * limits[1])  # Wider bounds are not cut back.


def test_linked_joints_move_by_their_factors():
    tilting = space({"joints": ["B", "D"], "dy": MOVE, "together": True, "factors": [1, -0.5]})
    assert (moved(tilting, [0.2])["B"], moved(tilting, [0.2])["D"]) == ([0, 1.2], [2, 0.9])


def test_a_range_from_zero_to_zero_fixes_a_move():
    assert [v.name for v in space({"joints": ["B"], "dx": [0.0, 0], "dy": MOVE}).variables] == ["dy_B"]


@pytest.mark.parametrize(
    ("others", "x", "is_symmetric"),
    [
        ([], [0.05, -0.1, 0.2], True),
        ([{"joints": ["D"], "dy": MOVE}], [0.05, -0.1, 0.2, 0.1], False),
        ([{"joints": ["B", "C", "D"], "dx": MOVE, "together": True}], [0.05, -0.1, 0.2, 0.1], False),
        ([], [1, -0.1, 0.2], False),  # B meets its image.
    ],
)
def test_tables_seen_from_a_design_allow_the_same_frames(others, x, is_symmetric):
    before = space({"joints": ["B", "C"], "dx": (-1, 1), "dy": MOVE, "mirror": {"x": 1}}, *others)
    x = np.array(x)
    after = DesignMap(GABLE.moved(before.coordinates(x)), before.seen_from(x))
    np.testing.assert_allclose(after.reach(), before.reach(), atol=1e-15)
    np.testing.assert_array_equal(after.motion.toarray(), before.motion.toarray())
    assert bool(after.entries[0].mirror) == is_symmetric


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ([{"joints": ["b"], "dx": MOVE}], "unknown joint 'b'; did you mean 'B'"),
        ([{"joints": ["B"], "dx": (1, -1)}], "dx: the range .* from low to high"),
        ([{"joints": ["B"], "dx": (0, np.inf)}], "dx.*finite"),
        ([{"joints": ["B"]}], "give a range"),
        ([{"joints": ["B"], "dz": MOVE}], "out of the plane"),
        ([{"joints": ["B"], "diameter": (1, 2)}], "diameter does not go with joints"),
        ([{"joints": ["B", "B"], "dx": MOVE}], "'B' is listed twice"),
        ([{"joints": ["B"], "dx": MOVE}] * 2, "dx_B is listed twice"),
        ([{"joints": ["B"], "dx": MOVE, "mirror": {"x": 1.5}}], r"'B' needs one mirror image at \[3.0, 1.0\]"),
        ([{"joints": ["C"], "dx": MOVE, "mirror": {"x": 1}}], "lie in the mirror"),
        ([{"sections": ["post"], "width": (1, 2)}], "sections.post: unknown variable value 'width'"),
        ([{"sections": ["post"], "diameter": (0, 2)}], "cannot be as low as 0"),
        ([{"joints": ["B", "D"], "dx": MOVE, "factors": [1, -1]}], "factors needs together"),
        ([{"joints": ["B", "D"], "dx": MOVE, "together": True, "factors": [1]}], "one number for each"),
        ([{"springs": ["C"], "stiffness": (1, 2)}], "number in its table, counting from 0; got 'C'"),
        ([{"springs": [1], "stiffness": (1, 2)}], "unknown entry of springs 1"),
        ([{"dashpots": [0], "coefficient": (1, 2), "scale": "log"}], "is 0 in the frame"),
    ],
)
def test_bad_variables_are_named(tables, message):
    with pytest.raises(truss.ModelError, match=message):
        space(*tables)


@pytest.mark.parametrize("scatter", [0, 0.1])
def test_a_booms_groups_are_its_bays(scatter):
    boom = truss.boom()
    boom = boom.moved(boom.xy + np.random.default_rng(0).uniform(-scatter, scatter, (22, 2)))
    free = space({"joints": list(boom.joints)[2:20], "dx": MOVE, "dy": MOVE}, frame=boom)
    assert variable_groups(free) == [list(range(4 * bay, 4 * bay + 8)) for bay in range(8)]


def test_a_ladder_without_diagonals_has_its_bays_as_panels():
    boom = truss.boom(3)
    ladder = {name: member for i, (name, member) in enumerate(boom.members.items()) if i % 4 != 2}
    closed = [sorted(panel) for panel in panels(boom.replace(members=ladder)) if len(panel) > 2]
    assert closed == [["J2", "J3", "J4", "J5"], ["J4", "J5", "J6", "J7"]]


def test_a_value_joins_the_groups_of_the_members_that_it_changes():
    mixed = space({"joints": ["A", "C"], "dx": MOVE}, {"sections": ["rafter"], "diameter": (0.01, 0.03)})
    assert variable_groups(mixed) == [[0], [1, 2]]
