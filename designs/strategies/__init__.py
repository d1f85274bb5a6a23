"""The strategies of Jin's survey of fitness approximation (Soft Computing 9, 2005), for `minimize`."""

from designs.strategies.algorithms import CMAES, GeneticAlgorithm
from designs.strategies.control import (
    AdaptiveControl,
    ConvergenceControl,
    GenerationControl,
    IndividualControl,
    NoControl,
    TrustRegionControl,
)
from designs.strategies.evolution import Evolution
from designs.strategies.informed import InformedInitialisation, InformedOperator, LamarckianSearch, Preselection
from designs.strategies.islands import Islands
from designs.strategies.kinship import FitnessImitation, FitnessInheritance
from designs.strategies.smoothing import CoarseToFine, NoiseFiltering
from designs.strategies.training import AlongSearch, Recent, ReplaceWorst

__all__ = [
    "CMAES",
    "STRATEGIES",
    "AdaptiveControl",
    "AlongSearch",
    "CoarseToFine",
    "ConvergenceControl",
    "Evolution",
    "FitnessImitation",
    "FitnessInheritance",
    "GenerationControl",
    "GeneticAlgorithm",
    "IndividualControl",
    "InformedInitialisation",
    "InformedOperator",
    "Islands",
    "LamarckianSearch",
    "NoControl",
    "NoiseFiltering",
    "Preselection",
    "Recent",
    "ReplaceWorst",
    "TrustRegionControl",
]

#: The strategies that `minimize` knows by name.
STRATEGIES: dict[str, Evolution] = {
    "ga": Evolution(algorithm=GeneticAlgorithm()),
    "cma-es": Evolution(algorithm=CMAES()),
    "no-control": NoControl(),
    "best-individuals": IndividualControl(choice="best"),
    "random-individuals": IndividualControl(choice="random"),
    "population-mean": IndividualControl(choice="mean"),
    "fixed-period": GenerationControl(),
    "on-convergence": ConvergenceControl(),
    "adaptive-error": AdaptiveControl(),
    "trust-region": TrustRegionControl(),
    "confidence-bound": Preselection(criterion="confidence"),
    "expected-improvement": Preselection(criterion="improvement"),
    "informed-initialisation": InformedInitialisation(),
    "informed-crossover": InformedOperator(operator="crossover"),
    "informed-mutation": InformedOperator(operator="mutation"),
    "lamarckian": LamarckianSearch(),
    "inheritance": FitnessInheritance(),
    "imitation": FitnessImitation(),
    "islands-one-way": Islands(migration="one-way"),
    "islands-two-way": Islands(migration="two-way"),
    "replace-worst": IndividualControl(training=ReplaceWorst()),
    "weighted-training": IndividualControl(training=AlongSearch()),
    "noisy": NoiseFiltering(),
    "coarse-to-fine": CoarseToFine(),
}
