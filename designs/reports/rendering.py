"""What every report is made with: templates in which users' names stay text, pictures, and the releases used."""

import base64
import io
import platform
from importlib.metadata import version

import jinja2
from matplotlib.figure import Figure

from designs.reports.figures import DPI

PACKAGES = ("quietframe", "numpy", "scipy", "numba", "scikit-learn")


def render(template_name: str, **values: object) -> str:
    """The HTML of a page in `designs/templates`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("designs"), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    return environment.get_template(template_name).render(values)


def png(figure: Figure) -> bytes:
    """A figure as a page shows it."""
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=DPI)
    return picture.getvalue()


def versions() -> dict[str, str]:
    """Those of Python and of the packages that decide a result."""
    return {"python": platform.python_version()} | {name: version(name) for name in PACKAGES}
