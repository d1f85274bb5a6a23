"""A member's cross-section and material."""

from math import isclose
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, model_validator

from truss.errors import ModelError
from truss.model.parts import Part
from truss.model.shapes import SHAPES, Shape
from truss.model.table import NonNegative, Number, Positive

RIGIDITIES = ("EA", "EI", "EIy", "GJ", "kGA", "mass_per_length")
MATERIAL = ("E", "density", "G", "poisson", "shear_coefficient")
MOMENTS = ("A", "Iz", "Iy", "J", "Ip", "extreme_fibre")
SIZES = ("diameter", "width", "height", "thickness", "flange_thickness", "web_thickness")
# Each wall, how many times it fits across a size, and that size.
WALLS = (
    ("thickness", 2, "diameter"),
    ("thickness", 2, "width"),
    ("thickness", 2, "height"),
    ("flange_thickness", 2, "height"),
    ("web_thickness", 1, "width"),
)
ROUND_FIBRES = np.linspace(0, 2 * np.pi, 360, endpoint=False)

# One number stands for both local y and local z.
AlongYAndZ = Annotated[
    tuple[Positive, Positive], BeforeValidator(lambda value: (value, value) if np.isscalar(value) else value)
]


class Properties(NamedTuple):
    """What a section gives the equations of motion, per length. Those that a plane section omits are 0."""

    EA: float
    GJ: float
    EIz: float
    EIy: float
    mass: float
    torsional_inertia: float
    shear_flexibility_y: float = 0.0  # 1/kGA; this and the rest are 0 in Euler–Bernoulli theory
    shear_flexibility_z: float = 0.0
    rotary_inertia_z: float = 0.0
    rotary_inertia_y: float = 0.0


class Section(Part):
    """Give rigidities (`EA`, `EI`, `mass_per_length`), or a material with its moments or its `shape`.

    `EI` and `Iz` resist bending in the local x–y plane.
    """

    VARIABLE_KEYS = (*RIGIDITIES, "added_mass_per_length", "E", "density", "G", "A", "Iz", "Iy", "J", "Ip", *SIZES)

    EA: Positive | None = None
    EI: Positive | None = None
    EIy: Positive | None = None
    GJ: Positive | None = None
    kGA: Positive | None = None
    mass_per_length: NonNegative | None = None

    E: Positive | None = None
    density: NonNegative | None = None
    G: Positive | None = None
    poisson: Annotated[Number, Field(gt=-1, le=0.5)] | None = None

    A: Positive | None = None
    Iz: Positive | None = None
    Iy: Positive | None = None
    J: Positive | None = None
    Ip: NonNegative | None = None
    extreme_fibre: AlongYAndZ | None = None

    shape: Literal["circle", "tube", "rectangle", "box", "I"] | None = None
    diameter: Positive | None = None
    width: Positive | None = None
    height: Positive | None = None
    thickness: Positive | None = None
    flange_thickness: Positive | None = None
    web_thickness: Positive | None = None

    theory: Literal["euler-bernoulli", "timoshenko"] = "euler-bernoulli"
    shear_coefficient: AlongYAndZ | None = None
    added_mass_per_length: NonNegative = 0.0
    loss_factor: NonNegative | None = None

    @model_validator(mode="after")
    def _one_complete_form(self) -> Self:
        allowed: tuple[str, ...]
        if self.shape:
            needed, allowed = ("E", "density", *SHAPES[self.shape][1]), MATERIAL
        elif self.given("EA", "EI"):
            needed, allowed = ("EA", "EI", "mass_per_length"), RIGIDITIES
        else:
            needed, allowed = ("E", "density", "A", "Iz"), MATERIAL + MOMENTS
        for key in self.given(*RIGIDITIES, *MATERIAL, *MOMENTS, *SIZES):
            if key not in needed + allowed:
                raise ModelError(f"{key} does not go with a section given by {', '.join(needed)}")
        self._require(f"a section given by {', '.join(needed)}", *needed)
        if self.G and self.poisson is not None:
            raise ModelError("give G or poisson, not both")
        for wall, count, size in WALLS:
            if len(self.given(wall, size)) == 2 and count * getattr(self, wall) > getattr(self, size):
                raise ModelError(f"{wall} is too large for the {size}")

        if self.theory == "euler-bernoulli":
            if shear := self.given("kGA", "shear_coefficient"):
                raise ModelError(f'{shear[0]} has no effect without theory = "timoshenko"')
        elif self.EA:
            self._require("Timoshenko theory", "kGA")
        else:
            self._require("Timoshenko theory", "G", *(() if self.shape else ("shear_coefficient",)))
        return self

    def require_space(self) -> None:
        """Refuse a section that lacks what a 3-D frame needs."""
        self._require("a 3-D frame", *(("EIy", "GJ") if self.EA else ("G",) if self.shape else ("G", "Iy", "J")))

    def _require(self, purpose: str, *keys: str) -> None:
        for key in keys:
            if not (self.given("G", "poisson") if key == "G" else self.given(key)):
                raise ModelError(f"{key} is missing: {purpose} needs it")

    @property
    def properties(self) -> Properties:
        s: Any = self  # The form was checked, so the keys used below are numbers.
        timoshenko = self.theory == "timoshenko"
        if self.EA:
            EIy, density_over_E = s.EIy or 0.0, s.mass_per_length / s.EA
            mass = s.mass_per_length + s.added_mass_per_length
            thin = s.EA, s.GJ or 0.0, s.EI, EIy, mass, density_over_E * (s.EI + EIy)
            thick = (1 / s.kGA, 1 / s.kGA, density_over_E * s.EI, density_over_E * EIy) if timoshenko else ()
            return Properties(*thin, *thick)

        A, Iy, Iz, J, (ky, kz), _ = self._moments
        G, Ip = self._shear_modulus, Iy + Iz if s.Ip is None else s.Ip
        thin = s.E * A, G * J, s.E * Iz, s.E * Iy, s.density * A + s.added_mass_per_length, s.density * Ip
        thick = (1 / (ky * G * A), 1 / (kz * G * A), s.density * Iz, s.density * Iy) if timoshenko else ()
        return Properties(*thin, *thick)

    @property
    def is_isotropic(self) -> bool:
        """Whether its orientation changes neither its stiffness nor its stress."""
        p, cornered = self.properties, self.width or self.extreme_fibre
        return not cornered and isclose(p.EIy, p.EIz) and isclose(p.shear_flexibility_y, p.shear_flexibility_z)

    def stress_factors(self, dimension: int) -> NDArray:
        """Normal stress at each outermost fibre per unit of the member forces fx, my and mz: (fibres, 3)."""
        if not self.given("shape", "extreme_fibre"):
            raise ModelError("stress needs a section given by its shape, or by A, Iz and extreme_fibre")
        A, Iy, Iz, _, _, (y, z) = self._moments
        if dimension == 2:
            return np.array([[1 / A, 0, -y / Iz], [1 / A, 0, y / Iz]])
        if self.shape in ("circle", "tube"):
            along_y, along_z = np.cos(ROUND_FIBRES), np.sin(ROUND_FIBRES)
        else:
            along_y, along_z = np.array([[1.0, 1, -1, -1], [1, -1, 1, -1]])
        return np.column_stack([np.full(len(along_y), 1 / A), z * along_z / Iy, -y * along_y / Iz])

    @property
    def _shear_modulus(self) -> float:
        s: Any = self
        return s.G or (0.0 if s.poisson is None else s.E / (2 + 2 * s.poisson))

    @property
    def _moments(self) -> Shape:
        s: Any = self
        if not self.shape:
            unused = (0.0, 0.0)
            return Shape(s.A, s.Iy or 0.0, s.Iz, s.J or 0.0, s.shear_coefficient or unused, s.extreme_fibre or unused)
        formula, sizes = SHAPES[self.shape]
        poisson = s.E / (2 * s.G) - 1 if s.G else s.poisson or 0.0
        shape = formula(poisson, *(getattr(self, size) for size in sizes))
        return shape._replace(shear_coefficients=s.shear_coefficient or shape.shear_coefficients)
