"""A surrogate of spectra from your own solver: plan, solve, fit, test on fresh designs, save and draw.

Replace `solve`, and the names, bounds and frequencies above it. For a frame in a model file, `quietframe surrogate`
does all this. Afterwards, `quietframe predict mount-spectra.json designs.csv` applies the saved model.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import designs
import surrogates

BOUNDS = {"upper_stiffness": (2e5, 5e5), "lower_stiffness": (4e5, 9e5), "raft_mass": (20, 50)}
FREQUENCIES_HZ = np.geomspace(3, 80, 120)
TEST_DESIGNS = 100


def solve(upper_stiffness, lower_stiffness, raft_mass):
    """The complex force on the floor, for a unit force on a machine of 100 kg that stands on a sprung raft."""
    upper = upper_stiffness * (1 + 0.08j)
    lower = lower_stiffness * (1 + 0.08j)
    squares = (2 * np.pi * FREQUENCIES_HZ) ** 2
    return upper * lower / ((upper - 100 * squares) * (upper + lower - raft_mass * squares) - upper**2)


def solved(unit_plan):
    """The designs at some points of the unit cube, and their spectra."""
    low, high = np.transpose(list(BOUNDS.values()))
    table = pd.DataFrame(low + unit_plan * (high - low), columns=list(BOUNDS))
    return table, np.array([solve(**design) for design in table.to_dict("records")])


def decibels(amplitudes):
    """The level of complex amplitudes."""
    return 20 * np.log10(abs(amplitudes))


def rms(errors):
    """The root of the mean square."""
    return np.sqrt(np.mean(errors**2))


def main(counts=(10, 20, 40), saved="mount-spectra.json", picture="mount-spectra.png"):
    """Fit plans of these sizes, and save the last model. Return its error, and the mean spectrum's, in dB."""
    fresh, true = solved(np.random.default_rng(0).random((TEST_DESIGNS, len(BOUNDS))))
    errors = []
    for count in counts:
        plan, spectra = solved(designs.latin_hypercube(count, len(BOUNDS)))
        model = surrogates.SpectrumSurrogate(FREQUENCIES_HZ).fit(plan, spectra)
        error = rms(decibels(model.predict(fresh)) - decibels(true))
        of_mean = rms(decibels(spectra).mean(axis=0) - decibels(true))
        errors.append((error, of_mean))
        print(f"{count} designs: {error:.2f} dB RMS on fresh ones; the mean spectrum errs by {of_mean:.2f} dB")
    surrogates.save(model, saved)

    first = fresh[:1]
    [level], [std] = model.band_average(first, band_hz=(20, 80), return_std=True)
    print(f"the first fresh design's mean over 20-80 Hz: {level:.2f} +/- {1.96 * std:.2f} dB")

    figure = Figure(figsize=(10, 4), layout="constrained")
    left, right = figure.subplots(ncols=2)
    left.semilogx(FREQUENCIES_HZ, decibels(np.c_[true[0], model.predict(first)[0]]), label=["solved", "predicted"])
    left.set(xlabel="frequency (Hz)", ylabel="transmitted force (dB)")
    left.legend()
    right.semilogy(counts, errors, "o-", label=["the model", "the mean spectrum"])
    right.set(xlabel="designs learnt from", ylabel="RMS error (dB)")
    right.legend()
    figure.savefig(picture)
    return errors[-1]


if __name__ == "__main__":
    main()
