"""Tune a vibration absorber with an external program, on a Dask cluster. Run it again to resume.

The program is absorber_solver.py. Den Hartog's tuning for a mass ratio of 0.05 is a frequency ratio of 0.952
and a damping ratio of 0.134, with a peak magnification of 6.4.
"""

import sys
from pathlib import Path

from distributed import Client, LocalCluster

import designs


def main(executor, out="absorber-study", budget=80):
    """Run or resume the study in the folder `out`, and return its result."""
    command = designs.Command(
        arguments=[sys.executable, "-S", "{study}/absorber_solver.py"],
        timeout_seconds=60,
        variables={"frequency_ratio": [0.8, 1.2], "damping_ratio": [0.02, 0.3]},
    )
    problem = designs.CommandProblem(command, runs=Path(out, "runs"), study=Path(__file__).parent)
    store = Path(out, "study.db")
    result = designs.minimize(problem, budget=budget, batch_size=4, store=store, executor=executor)
    print(f"Peak magnification {result.fun:.2f} at {result.x.round(3)}; {len(result.failures)} failures")
    return result


if __name__ == "__main__":
    with (
        LocalCluster(n_workers=2, threads_per_worker=2, dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster) as client,
    ):
        main(client)
