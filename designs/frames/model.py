"""A whole model, as users meet it."""

from designs.frames.problem import FrameProblem
from designs.frames.tables import ModelTables
from designs.problems.problem import Problem


class Model(ModelTables):
    """A frame with the design tables of a model file. It is validated once and never changes; see `replace`.

    Each table is a dictionary with the file's keys, which docs/model-file.md lists.

    Parameters
    ----------
    frame : truss.Frame
        The structure, with its damping and loads.
    title : str, optional
        The heading of a report.
    objective : dict, optional
        The quantity to minimise, such as `{"energy": ["AB"], "band_hz": [150, 250]}`.
    results : list of dict
        More quantities for `evaluate_model` to report.
    variables : list of dict
        The joints that may move, and the values that may change.
    constraints : list of dict
        The limits that a design must keep. By default no member collapses, and none newly cross.
    tolerance : dict, optional
        How accurately the design will be built.
    uncertainties : list of dict
        What else may differ in the real frame: its stiffness, mass, damping and loads.
    pareto : dict, optional
        A second quantity, to trade against the objective.
    study : dict, optional
        The method, budget, seed and batch size of `quietframe optimize`.
    original_joints : dict, optional
        Where joints stood before a study moved them. The default limits refer to that frame; `at` fills it in.

    Raises
    ------
    ModelError
        Names the table and the key at fault.
    """

    def problem(self) -> Problem:
        """The problem for `minimize`: a `FrameProblem`, or a `RobustProblem` of it if the tolerance has `robust`.

        Raises `ModelError` as `FrameProblem` does.
        """
        problem = FrameProblem(self)
        if self.tolerance.statistic is None:
            return problem
        return problem.robust(self.tolerance.statistic, self.tolerance.samples)
