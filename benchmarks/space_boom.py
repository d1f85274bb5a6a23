"""The constrained 3-D boom: the change in dB, the constraints' margins and the spread under tolerance.

python benchmarks/space_boom.py [--seeds 101 102 103] [--budget N]
"""

import argparse
import time

import numpy as np

import designs

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103])
parser.add_argument("--budget", type=int, help="by default, the method's own")
options = parser.parse_args()

problem, changes = designs.space_boom_model().problem(), []
for seed in options.seeds:
    started = time.process_time()
    result = designs.minimize(problem, budget=options.budget, seed=seed)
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
