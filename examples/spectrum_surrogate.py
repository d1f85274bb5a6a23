"""Learn the boom's whole energy spectrum from the heights of four joints, then check it on new designs."""

import numpy as np
from matplotlib.figure import Figure

import designs
import surrogates
import truss


def main(rows=120, picture="spectrum-surrogate.png"):
    energy, frequencies_hz = truss.boom_energy(), np.linspace(150, 250, 101)

    def solved_levels(offsets):
        xy = np.tile(energy.frame.xy, (len(offsets), 1, 1))
        xy[:, [8, 9, 12, 13], 1] += offsets
        return 10 * np.log10([energy.spectrum(frequencies_hz, one) for one in xy]) - 10 * np.log10(energy())

    plan = 0.3 * designs.latin_hypercube(rows, 4) - 0.15
    model = surrogates.SpectrumSurrogate(frequencies_hz).fit(plan, solved_levels(plan))

    new = np.random.default_rng(0).uniform(-0.15, 0.15, (50, 4))
    solved, predicted = solved_levels(new), model.predict(new)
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
