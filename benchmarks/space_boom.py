"""The constrained 3-D boom: the change in dB, the constraints' margins and the spread under tolerance.

python benchmarks/space_boom.py [--seeds 101 102 103] [--budget N] [--method M] [--limits L]
"""

import argparse
import time

import numpy as np

import designs

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103])
parser.add_argument("--budget", type=int, help="by default, the method's own")
parser.add_argument("--method", default="auto")
parser.add_argument(
    "--limits",
    choices=["weight", "force", "none"],
    default="weight",
    help="limit the mass, and the tip's deflection under the boom's weight or under its force; or neither",
)
options = parser.parse_args()

model = designs.space_boom_model()
mass, sag = model.constraints
limits = {"weight": [mass, sag], "force": [mass, sag.replace(case="default")], "none": []}
problem = model.replace(constraints=limits[options.limits]).problem()
changes = []
for seed in options.seeds:
    started = time.process_time()
    result = designs.minimize(problem, method=options.method, budget=options.budget, seed=seed)
    changes.append(result.checks["accuracy"]["change_db"])
    margins = ", ".join(f"{name} {-excess:.2%}" for name, excess in result.constraints.items())
    stages = ", ".join(f"{stage.name} {stage.best:.1f}" for stage in result.stages if stage.best is not None)
    print(
        f"seed {seed}: {changes[-1]:.1f} dB in {result.nfev:,} evaluations ({stages}); margins: {margins}; "
        f"95th percentile as built {result.checks['spread'].percentile(95):.1f} dB; "
        f"{time.process_time() - started:.0f} CPU s",
        flush=True,
    )
print(f"median: {np.median(changes):.1f} dB")
