"""Evaluate the boom as it stands, with one joint moved, and in a batch of random geometries."""

import numpy as np

import truss


def main(count=1000):
    """Print some energies. Returns the regular boom's, and those of `count` random ones in decibels above it."""
    frame = truss.boom()
    energy = truss.boom_energy()
    regular = energy()
    print(f"regular boom: {regular:.4g} J")

    xy = frame.xy
    xy[11] += [0.1, -0.05]
    moved, gradient = energy.value_and_gradient(xy)
    print(f"joint 11 moved: {moved:.4g} J, with a slope of {gradient[11]} J/m")

    # The two joints at each end stay where they are.
    batch = np.tile(frame.xy, (count, 1, 1))
    batch[:, 2:20] += np.random.default_rng(0).uniform(-0.25, 0.25, (count, 18, 2))
    levels = 10 * np.log10(energy(batch) / regular)
    print(f"{count} random geometries: from {levels.min():.1f} to {levels.max():.1f} dB")
    return regular, levels


if __name__ == "__main__":
    main()
