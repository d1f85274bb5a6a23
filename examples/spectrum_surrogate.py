"""Learn the boom's whole energy spectrum from the heights of four joints, then check it on new designs."""

import numpy as np
from matplotlib.figure import Figure

import designs
import surrogates
import truss

JOINTS = [8, 9, 12, 13]
REACH = 0.15  # How far each may move up or down, in metres.


def main(rows=120, picture="spectrum-surrogate.png"):
    """Return the model's RMS error on new designs, and the RMS spread among their spectra, in dB."""
    energy = truss.boom_energy()
    frequencies_hz = np.linspace(150, 250, 101)

    def solved_levels(offsets):
        """One spectrum for each row of offsets, in dB against the regular boom's mean."""
        geometries = np.tile(energy.frame.xy, (len(offsets), 1, 1))
        geometries[:, JOINTS, 1] += offsets
        spectra = [energy.spectrum(frequencies_hz, xy) for xy in geometries]
        return 10 * np.log10(spectra) - 10 * np.log10(energy())

    plan = 2 * REACH * designs.latin_hypercube(rows, len(JOINTS)) - REACH
    model = surrogates.SpectrumSurrogate(frequencies_hz).fit(plan, solved_levels(plan))

    new = np.random.default_rng(0).uniform(-REACH, REACH, (50, len(JOINTS)))
    solved = solved_levels(new)
    predicted = model.predict(new)
    error = np.sqrt(np.mean((predicted - solved) ** 2))
    print(f"RMS error on {len(new)} new designs: {error:.2f} dB")
    print(f"band average of the first: {model.band_average(new[:1])[0]:+.2f} dB against the regular boom")

    figure = Figure(layout="constrained")
    axes = figure.add_subplot(xlabel="frequency (Hz)", ylabel="energy (dB against the regular boom's mean)")
    axes.plot(frequencies_hz, np.c_[solved[0], predicted[0]], label=["solved", "predicted"])
    axes.legend()
    figure.savefig(picture)
    return error, np.sqrt(solved.var(axis=0).mean())


if __name__ == "__main__":
    main()
