"""Loads and base motions, as prescribed values at the ports."""

from numpy.typing import NDArray

from truss.backends.exact.kernels.arrays import DRIVE_CASE, DRIVE_PORT, DRIVE_POWER, DRIVE_PROPERTY
from truss.backends.exact.kernels.compiler import Lanes, Slots, kernel
from truss.backends.exact.kernels.lanes import lanes, total


@kernel
def _times_power(amplitude: complex, omega: Lanes, power: int) -> Lanes:
    value = lanes(amplitude)
    for _ in range(power):
        value *= omega
    for _ in range(-power):
        value /= omega
    return value


@kernel
def drive_ports(drives: NDArray, amplitudes: NDArray, properties: NDArray, case: int, omega: Lanes, x: Slots) -> None:
    """Add a load case's drives to the ports in `x`."""
    for i in range(len(drives)):
        if drives[i, DRIVE_CASE] == case:
            amplitude = amplitudes[i] * properties[drives[i, DRIVE_PROPERTY]]
            x[drives[i, DRIVE_PORT]] += _times_power(amplitude, omega, drives[i, DRIVE_POWER])


@kernel
def differentiate_drives(
    drives: NDArray, amplitudes: NDArray, case: int, omega: Lanes, adjoint_reactions: Slots, by_property: NDArray
) -> None:
    """Add the derivatives by the properties that scale a case's drives, as a mass scales its weight."""
    for i in range(len(drives)):
        if drives[i, DRIVE_CASE] == case:
            drive = _times_power(amplitudes[i], omega, drives[i, DRIVE_POWER])
            by_property[drives[i, DRIVE_PROPERTY]] += total(adjoint_reactions[drives[i, DRIVE_PORT]] * drive)
