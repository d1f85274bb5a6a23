"""Once for each geometry: from coordinates to the real numbers in the equations, and derivatives back."""

from math import sqrt

from numpy.typing import NDArray

from truss.backends.exact.kernels.arrays import FIRST_PROPERTY, HALF_LENGTH, LENGTH, PROPERTY, Geometry, Waves, Work
from truss.backends.exact.kernels.compiler import entry_point, kernel
from truss.backends.exact.kernels.features import ONE, axis_features, length_feature, position_feature
from truss.backends.exact.kernels.waves import PROPERTIES

Vector = tuple[float, float, float]

REVERSED = 1e-12  # As in `truss.model.members`: a member that has turned right round keeps its local y.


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
def _leaning(x: Vector, towards_y: Vector, carried_from: Vector) -> tuple[float, float]:
    """The factors `lean` and `pull` that orient a member in space, as in `truss.model.members.carried_y`.

    Local y lies along towards_y − lean·(carried_from + x), and `pull` is 1/(1 + the cosine of the member's turn).
    Where `carried_from` is zero, this makes a `y_axis` normal to x.
    """
    closeness = 1 + _dot(carried_from, x)
    pull = 1 / closeness if closeness > REVERSED else 0.0
    return _dot(towards_y, x) * pull, pull


@entry_point
def place(
    geometry: Geometry,
    waves: Waves,
    xy: NDArray,
    properties: NDArray,
    features: NDArray,
    g: NDArray,
    parameters: NDArray,
) -> None:
    """Fill in the features, the entries of G and the waves' parameters."""
    joints, dimension = xy.shape
    features[ONE] = 1.0
    for joint in range(joints):
        for i in range(3):
            features[position_feature(joint) + i] = xy[joint, i] if i < dimension else 0.0

    for member in range(len(geometry.ends)):
        start = _vector(features, position_feature(geometry.ends[member, 0]))
        end = _vector(features, position_feature(geometry.ends[member, 1]))
        span = end[0] - start[0], end[1] - start[1], end[2] - start[2]
        length = sqrt(_dot(span, span))
        x = span[0] / length, span[1] / length, span[2] / length
        if dimension == 2:
            guide = -x[1], x[0], 0.0
        else:
            towards = _vector(geometry.towards_y[member], 0)
            old_x = _vector(geometry.carried_from[member], 0)
            lean, _ = _leaning(x, towards, old_x)
            guide = towards[0] - lean * old_x[0], towards[1] - lean * old_x[1], towards[2] - lean * old_x[2]
        z = _cross(x, guide)  # This drops the guide's part along x.
        y = _cross(z, x)
        scale = 1 / sqrt(_dot(z, z))

        at_length = length_feature(joints, member)
        at_x, at_y, at_z = axis_features(at_length)
        features[at_length] = length
        for i in range(3):
            features[at_x + i] = x[i]
            features[at_y + i] = y[i] * scale
            features[at_z + i] = z[i] * scale

    for entry in range(len(g)):
        g[entry] = 0.0
    monomials = geometry.monomials
    for i in range(len(monomials)):
        entry, a, b, c = monomials[i, 0], monomials[i, 1], monomials[i, 2], monomials[i, 3]
        g[entry] += geometry.coefficients[i] * features[a] * features[b] * features[c]

    for wave in range(len(parameters)):
        parameters[wave, HALF_LENGTH] = waves.half_lengths[wave] * features[waves.table[wave, LENGTH]]
        for i in range(PROPERTIES):
            parameters[wave, FIRST_PROPERTY + i] = properties[waves.table[wave, PROPERTY] + i]


@kernel
def pull_back(geometry: Geometry, waves: Waves, work: Work, by_xy: NDArray, by_property: NDArray) -> None:
    """The reverse of `place`. From the derivatives in `work`, write those by `xy`.

    Those by the properties are added to `by_property`, unless it is empty.
    """
    features = work.features
    by_feature = work.feature_gradient
    for i in range(len(by_feature)):
        by_feature[i] = 0.0

    by_parameter = work.parameter_gradient
    for wave in range(len(by_parameter)):
        by_feature[waves.table[wave, LENGTH]] += waves.half_lengths[wave] * by_parameter[wave, HALF_LENGTH]
        if len(by_property):
            for i in range(PROPERTIES):
                by_property[waves.table[wave, PROPERTY] + i] += by_parameter[wave, FIRST_PROPERTY + i]

    monomials = geometry.monomials
    for i in range(len(monomials)):
        entry, a, b, c = monomials[i, 0], monomials[i, 1], monomials[i, 2], monomials[i, 3]
        seed = work.g_gradient[entry] * geometry.coefficients[i]
        by_feature[a] += seed * features[b] * features[c]
        by_feature[b] += seed * features[a] * features[c]
        by_feature[c] += seed * features[a] * features[b]

    joints, dimension = by_xy.shape
    for joint in range(joints):
        for i in range(dimension):
            by_xy[joint, i] = by_feature[position_feature(joint) + i]

    for member in range(len(geometry.ends)):
        at_length = length_feature(joints, member)
        at_x, at_y, at_z = axis_features(at_length)
        x, y, z = _vector(features, at_x), _vector(features, at_y), _vector(features, at_z)
        by_x, by_y, by_z = _vector(by_feature, at_x), _vector(by_feature, at_y), _vector(by_feature, at_z)
        # The derivatives by a small turn of the axes. Moving an end sideways turns them about y and z.
        about_y = _dot(by_z, x) - _dot(by_x, z)
        about_z = _dot(by_x, y) - _dot(by_y, x)
        if dimension == 3:  # Each of those turns also twists them about x.
            about_x = _dot(by_y, z) - _dot(by_z, y)
            towards = _vector(geometry.towards_y[member], 0)
            old_x = _vector(geometry.carried_from[member], 0)
            lean, pull = _leaning(x, towards, old_x)
            about_y += about_x * lean / (_dot(towards, y) - lean * _dot(old_x, y))
            about_z -= about_x * pull * _dot(old_x, z)
        for i in range(dimension):
            by_span = by_feature[at_length] * x[i] + (about_z * y[i] - about_y * z[i]) / features[at_length]
            by_xy[geometry.ends[member, 0], i] -= by_span
            by_xy[geometry.ends[member, 1], i] += by_span
