"""Once for each geometry: from coordinates to the real numbers in the equations, and derivatives back."""

from math import sqrt

from numpy.typing import NDArray

from truss.backends.exact.kernels import kernel
from truss.backends.exact.kernels.arrays import LENGTH, MEMBER_FEATURES, ONE, PROPERTY, Geometry, Waves, Work

Vector = tuple[float, float, float]


@kernel
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def _vector(array: NDArray, at: int) -> Vector:
    return array[at], array[at + 1], array[at + 2]


@kernel
def _towards_y(x: Vector, given: Vector, dimension: int) -> Vector:
    """The direction that orients a member, as in `Frame.axes`."""
    if dimension == 2:
        return -x[1], x[0], 0.0
    if given[0] != 0 or given[1] != 0 or given[2] != 0:
        return given
    return (-1.0, 0.0, 0.0) if abs(x[1]) > 0.9 else (0.0, 1.0, 0.0)


@kernel
def place(
    geometry: Geometry,
    waves: Waves,
    xy: NDArray,
    properties: NDArray,
    features: NDArray,
    g: NDArray,
    parameters: NDArray,
) -> None:
    """Fill in the features, G and the waves' parameters."""
    joints, dimension = xy.shape
    features[ONE] = 1.0
    for joint in range(joints):
        for i in range(3):
            features[1 + 3 * joint + i] = xy[joint, i] if i < dimension else 0.0
    for member in range(len(geometry.ends)):
        a = _vector(features, 1 + 3 * geometry.ends[member, 0])
        b = _vector(features, 1 + 3 * geometry.ends[member, 1])
        span = b[0] - a[0], b[1] - a[1], b[2] - a[2]
        length = sqrt(_dot(span, span))
        x = span[0] / length, span[1] / length, span[2] / length
        z = _cross(x, _towards_y(x, _vector(geometry.y_axes[member], 0), dimension))
        y, scale = _cross(z, x), 1 / sqrt(_dot(z, z))
        at = 1 + 3 * joints + MEMBER_FEATURES * member
        features[at] = length
        for i in range(3):
            features[at + 1 + i], features[at + 4 + i], features[at + 7 + i] = (x[i], y[i] * scale, z[i] * scale)

    for entry in range(len(g)):
        g[entry] = 0.0
    m = geometry.monomials
    for i in range(len(m)):
        g[m[i, 0]] += geometry.coefficients[i] * features[m[i, 1]] * features[m[i, 2]] * features[m[i, 3]]
    for wave in range(len(parameters)):
        parameters[wave, 0] = waves.half_lengths[wave] * features[waves.table[wave, LENGTH]]
        for i in range(4):
            parameters[wave, 1 + i] = properties[waves.table[wave, PROPERTY] + i]


@kernel
def pull_back(geometry: Geometry, waves: Waves, work: Work, by_xy: NDArray, by_property: NDArray) -> None:
    """The reverse of `place`: turn derivatives by G and the parameters into those by its inputs."""
    features, by_feature = work.features, work.feature_gradient
    by_g, by_parameter = work.g_gradient, work.parameter_gradient
    for i in range(len(by_feature)):
        by_feature[i] = 0.0
    for wave in range(len(by_parameter)):
        by_feature[waves.table[wave, LENGTH]] += waves.half_lengths[wave] * by_parameter[wave, 0]
        for i in range(4):
            by_property[waves.table[wave, PROPERTY] + i] += by_parameter[wave, 1 + i]
    m = geometry.monomials
    for i in range(len(m)):
        seed = by_g[m[i, 0]] * geometry.coefficients[i]
        by_feature[m[i, 1]] += seed * features[m[i, 2]] * features[m[i, 3]]
        by_feature[m[i, 2]] += seed * features[m[i, 1]] * features[m[i, 3]]
        by_feature[m[i, 3]] += seed * features[m[i, 1]] * features[m[i, 2]]

    joints, dimension = by_xy.shape
    for joint in range(joints):
        for i in range(dimension):
            by_xy[joint, i] = by_feature[1 + 3 * joint + i]
    for member in range(len(geometry.ends)):
        at = 1 + 3 * joints + MEMBER_FEATURES * member
        x, y, z = _vector(features, at + 1), _vector(features, at + 4), _vector(features, at + 7)
        by_x, by_y, by_z = (_vector(by_feature, at + 1), _vector(by_feature, at + 4), _vector(by_feature, at + 7))
        # Moving an end turns the axes about y and z, and about x so that z stays normal to y_axis.
        about_x, about_y = _dot(by_y, z) - _dot(by_z, y), _dot(by_z, x) - _dot(by_x, z)
        about_z = _dot(by_x, y) - _dot(by_y, x)
        towards = _towards_y(x, _vector(geometry.y_axes[member], 0), dimension)
        about_y += about_x * _dot(towards, x) / _dot(towards, y)
        for i in range(dimension):
            by_span = by_feature[at] * x[i] + (about_z * y[i] - about_y * z[i]) / features[at]
            by_xy[geometry.ends[member, 0], i] -= by_span
            by_xy[geometry.ends[member, 1], i] += by_span
