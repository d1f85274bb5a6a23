"""Sliding each design's curves along the frequency, by any fraction of a step."""

import numpy as np

# Catmull and Rom's cubic: the weights of four neighbouring samples (columns), by powers of the fraction (rows).
_CUBIC = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
_SLOPE = np.polynomial.polynomial.polyder(_CUBIC)


def slid(curves: np.ndarray, steps: np.ndarray, frequencies: slice = slice(None)) -> np.ndarray:
    """Curves (designs, channels, n), read `steps` (designs,) above some frequencies. Past its ends each is level."""
    if not steps.any():
        return curves[..., frequencies]
    return _filtered(curves, steps, frequencies, _CUBIC)


def slid_slopes(curves: np.ndarray, steps: np.ndarray, frequencies: slice) -> np.ndarray:
    """The derivatives of `slid` by the steps."""
    return _filtered(curves, steps, frequencies, _SLOPE)


def _filtered(curves: np.ndarray, steps: np.ndarray, frequencies: slice, polynomials: np.ndarray) -> np.ndarray:
    count = curves.shape[-1]
    start, stop, _ = frequencies.indices(count)
    whole, fraction = np.divmod(steps.clip(-count, count), 1)
    weights = np.vander(fraction, len(polynomials), increasing=True) @ polynomials
    samples = (whole.astype(int)[:, None] + np.arange(start - 1, stop + 2)).clip(0, count - 1)
    near = np.take_along_axis(curves, samples[:, None], axis=-1)
    stencils = np.lib.stride_tricks.sliding_window_view(near, len(_CUBIC), axis=-1)
    return np.einsum("dcfs,ds->dcf", stencils, weights)
