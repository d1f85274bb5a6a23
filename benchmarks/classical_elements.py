"""Error and CPU time of the boom's band energy: classical meshes, the modal sum, the exact solver."""

import time

import truss

MEMBER = "J20-J21"
BAND_HZ = [150, 250]


def seconds(measure, repeats):
    """The CPU time of one call, after a first one that prepares and compiles."""
    measure()
    start = time.process_time()
    for _ in range(repeats):
        measure()
    return (time.process_time() - start) / repeats


def main():
    """Print a line for each way to solve."""
    boom = truss.boom()
    truth = truss.BandEnergy(boom, MEMBER, BAND_HZ, rtol=1e-9)()
    exact_cost = seconds(truss.BandEnergy(boom, MEMBER, BAND_HZ), repeats=200)
    print(f"exact solver: {1e3 * exact_cost:.2f} ms")
    for elements in (2, 4, 8, 16, None):
        measure = truss.ClassicalBandEnergy(boom, MEMBER, BAND_HZ, elements=elements)
        name = f"{elements} elements a member" if elements else "modal sum"
        cost = seconds(measure, repeats=3)
        print(f"{name}: error {measure() / truth - 1:.1e}, {1e3 * cost:.0f} ms, ×{cost / exact_cost:.0f}")


if __name__ == "__main__":
    main()
