"""Materials and beam properties, as sections."""

from typing import Any, NamedTuple

from truss.exchange.nastran.cards import ROW, Card
from truss.model.sections import Section
from truss.model.shapes import SHAPES, Shape

RIGID = 1e12  # The shear coefficient of a plane that does not shear, when the other one does.
STRAIGHT = 100  # I/AL² of a member with no bending stiffness: pinned, and this stiff, it stays straight.
ROD_SHEAR = (0.9, 0.9)  # With this, Simcenter Nastran's printed frequencies are met to their last digit.
DIMENSION_COUNTS = {"ROD": 1, "TUBE": 2, "TUBE2": 2, "BAR": 2, "BOX": 4, "I": 6, "I1": 4}


class Material(NamedTuple):
    E: float
    G: float
    density: float
    loss_factor: float


class Profile(NamedTuple):
    """What a property card states. A shear coefficient of 0 means no shear deformation."""

    moments: Shape
    added_mass: float
    added_torsional_inertia: float = 0.0
    shape: dict[str, Any] | None = None


def read_material(card: Card, mass_scale: float, loss_factor: float) -> Material:
    E, G, poisson = card.reals(1)
    if card.text(3) and not poisson > -1:
        raise card.error("NU must be above -1", 3)
    if card.text(3):
        E, G = E if card.text(1) else 2 * (1 + poisson) * G, G if card.text(2) else E / (2 + 2 * poisson)
    material = Material(E, G, mass_scale * card.real(4), loss_factor + card.real(7))
    card.skip(5, 6, *range(8, 12))  # Thermal expansion and stress limits.
    card.finish()
    return material


def read_profile(card: Card, material: Material) -> Profile:
    readers = {"PBAR": _pbar, "PBEAM": _pbeam, "PROD": _prod, "CONROD": _prod}
    profile = readers[card.name](card) if card.name in readers else _library(card, material)
    card.finish()
    return profile


def make_section(
    profile: Profile, material: Material, mass_scale: float, *, is_beam: bool, longest: float
) -> tuple[Section, list[str]]:
    """The section, and the rotations to release at both ends because nothing resists them.

    As in Nastran, only a CBEAM has torsional inertia. A CBAR may shear, but has no rotary inertia.
    """
    A, Iy, Iz, J, shear, fibres = profile.moments
    E, G, density, loss_factor = material
    limp = [dof for dof, rigidity in (("rx", G * J), ("ry", Iy), ("rz", Iz)) if rigidity == 0]
    stand_in = STRAIGHT * A * longest**2
    keys: dict[str, Any] = {"E": E, "G": G or E / 2, "density": density, "loss_factor": loss_factor or None}
    keys["added_mass_per_length"] = mass_scale * profile.added_mass
    if is_beam and profile.shape and not limp:
        return Section(**keys, **profile.shape, theory="timoshenko"), limp

    keys |= {"A": A, "Iy": Iy or stand_in, "Iz": Iz or stand_in, "J": J or stand_in, "Ip": 0.0}
    if all(fibres) and Iy and Iz:
        keys["extreme_fibre"] = fibres
    if is_beam and density:
        keys["Ip"] = max(Iy + Iz + mass_scale * profile.added_torsional_inertia / density, 0.0)
    if G and any(shear) and (Iy or Iz):
        keys |= {"theory": "timoshenko", "shear_coefficient": [k or RIGID for k in shear]}
        if not (is_beam and Iy and Iz):
            keys |= {"density": 0.0, "added_mass_per_length": keys["added_mass_per_length"] + density * A}
    return Section(**keys), limp


def _fibres(card: Card, first: int) -> tuple[float, float]:
    """The stress points, if they are the four corners of a centred rectangle."""
    points = {(y, z) for y, z in card.reals(first, ROW).reshape(4, 2).tolist()}
    y, z = max(points)
    return (y, z) if points == {(y, z), (y, -z), (-y, z), (-y, -z)} else (0.0, 0.0)


def _pbar(card: Card) -> Profile:
    A, Iz, Iy, J, added_mass = card.reals(2, 5)
    card.refuse("a product of inertia, I12,", 18)
    return Profile(Shape(A, Iy, Iz, J, (card.real(16), card.real(17)), _fibres(card, 8)), added_mass)


def _prod(card: Card) -> Profile:
    A, J, _, added_mass = card.reals(2 if card.name == "PROD" else 4, 4)
    return Profile(Shape(A, 0.0, 0.0, J, (0.0, 0.0), (0.0, 0.0)), added_mass)


def _pbeam(card: Card) -> Profile:
    A, Iz, Iy, _, J, added_mass = card.reals(2, 6)
    card.refuse("a product of inertia, I12,", 5)
    row, fibres = ROW, (0.0, 0.0)
    if card.text(row) not in ("YES", "YESA", "NO"):
        row, fibres = 2 * ROW, _fibres(card, ROW)
    while (output := card.text(row)) in ("YES", "YESA", "NO"):
        card.skip(row + 1)
        _require_uniform(card, range(2, ROW), row + 2)
        if output == "YES":
            card.reals(row + ROW, ROW)
        row += 2 * ROW if output == "YES" else ROW
    card.refuse("shear relief", row + 2, row + 3)
    _require_uniform(card, range(row + 4, row + 5), row + 5)
    card.refuse("a warping coefficient", row + 6, row + 7)
    card.refuse("an offset centre of mass or neutral axis", *range(row + ROW, row + 2 * ROW))
    shear = card.real(row, 1.0), card.real(row + 1, 1.0)
    return Profile(Shape(A, Iy, Iz, J, shear, fibres), added_mass, card.real(row + 4))


def _require_uniform(card: Card, at_end_a: range, first: int) -> None:
    for field, original in enumerate(at_end_a, first):
        if card.real(field, card.real(original)) != card.real(original):
            raise card.error("a tapered beam is not supported", field)


def _library(card: Card, material: Material) -> Profile:
    kind = card.text(3)
    if card.text(2) not in ("", "MSCBML0", "MSCBMLO") or kind not in DIMENSION_COUNTS:
        raise card.error(f"the shape {kind!r} is not supported; use {', '.join(DIMENSION_COUNTS)}, or PBAR or PBEAM", 3)
    count = DIMENSION_COUNTS[kind]
    sizes = [card.real(field, None) for field in range(ROW, ROW + count)]
    if card.name == "PBEAML":
        for station in range(ROW + count + 1, len(card.fields), count + 3):
            card.skip(station, station + 1)
            _require_uniform(card, range(ROW, ROW + count + 1), station + 2)

    shape = _shape(card, kind, sizes)
    with card.blame():
        Section(E=1, G=1, density=0, theory="timoshenko", **shape)  # Refuses sizes that make no such shape.
    formula, names = SHAPES[shape["shape"]]
    poisson = material.E / (2 * material.G) - 1 if material.G else 0.0
    moments = formula(poisson, *(shape[name] for name in names))
    moments = moments._replace(shear_coefficients=shape.get("shear_coefficient", moments.shear_coefficients))
    if "diameter" in shape:  # A round section has no corner at its extreme fibres.
        moments = moments._replace(extreme_fibres=(0.0, 0.0))
    if kind == "BOX" and sizes[2] != sizes[3]:
        return Profile(_unequal_box(card, *sizes), card.real(ROW + count))
    return Profile(moments, card.real(ROW + count), shape=shape)


def _shape(card: Card, kind: str, sizes: list[float]) -> dict[str, Any]:
    match kind, sizes:
        case ("ROD", [radius]) | ("TUBE", [radius, 0]):
            return {"shape": "circle", "diameter": 2 * radius, "shear_coefficient": ROD_SHEAR}
        case "TUBE", [outer, inner]:
            return {"shape": "tube", "diameter": 2 * outer, "thickness": outer - inner}
        case "TUBE2", [outer, wall]:
            return {"shape": "tube", "diameter": 2 * outer, "thickness": wall}
        case "BAR", [width, height]:
            return {"shape": "rectangle", "width": width, "height": height}
        case "BOX", [width, height, *walls]:
            return {"shape": "box", "width": width, "height": height, "thickness": min(walls)}
        case "I", [height, width, top_width, web, flange, top_flange] if (width, flange) == (top_width, top_flange):
            pass
        case "I1", [overhang, web, clear, height]:
            width, flange = overhang + web, (height - clear) / 2
        case _:
            raise card.error("unequal flanges couple bending with twist, which is not supported", ROW)
    return {"shape": "I", "width": width, "height": height, "flange_thickness": flange, "web_thickness": web}


def _unequal_box(card: Card, width: float, height: float, flange: float, web: float) -> Shape:
    inner_width, inner_height = width - 2 * web, height - 2 * flange
    if min(inner_width, inner_height) < 0:
        raise card.error("the walls are too thick for the box", ROW)
    mid_width, mid_height, area = width - web, height - flange, width * height - inner_width * inner_height
    return Shape(
        area,
        (height * width**3 - inner_height * inner_width**3) / 12,
        (width * height**3 - inner_width * inner_height**3) / 12,
        2 * (mid_width * mid_height) ** 2 / (mid_width / flange + mid_height / web),  # Bredt's formula
        (2 * web * mid_height / area, 2 * flange * mid_width / area),
        (height / 2, width / 2),
    )
