"""Error and CPU time of the boom's band energy: classical meshes, the modal sum, the exact solver."""

import time

import truss

ARGUMENTS = truss.boom(), "J20-J21", [150, 250]


def seconds(measure, repeats):
    measure()
    start = time.process_time()
    for _ in range(repeats):
        measure()
    return (time.process_time() - start) / repeats


if __name__ == "__main__":
    truth, exact = truss.BandEnergy(*ARGUMENTS, rtol=1e-9)(), seconds(truss.BandEnergy(*ARGUMENTS), 200)
    print(f"exact solver: {1e3 * exact:.2f} ms")
    for elements in (2, 4, 8, 16, None):
        measure = truss.ClassicalBandEnergy(*ARGUMENTS, elements=elements)
        cost = seconds(measure, 3)
        print(f"{elements}: error {measure() / truth - 1:.1e}, {1e3 * cost:.0f} ms, ×{cost / exact:.0f}")
