"""Self-contained HTML pages. A stage keeps its templates in its own `templates` folder."""

import base64
import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import jinja2
from PIL import Image

from tomatoforge import __version__
from tomatoforge.core.classes import CLASS_COLOURS
from tomatoforge.core.files import write_text
from tomatoforge.core.pictures import Picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def write_page(path: Path, package: str, template: str, **values: Any) -> None:
    """Render `templates/<template>` of `package`, which extends "page.html", escaping all text."""
    loaders = [jinja2.PackageLoader(name) for name in (package, "tomatoforge.core")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders), autoescape=True, undefined=jinja2.StrictUndefined
    )
    # Jinja's own fails on a file name that is not Unicode.
    environment.filters["urlencode"] = lambda name: quote(os.fsencode(name))
    environment.globals.update(version=__version__, class_colours=CLASS_COLOURS.tolist())
    write_text(path, environment.get_template(template).render(values))


def picture_uri(picture: Picture) -> str:
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "JPEG", quality=85)
    return _data_uri("jpeg", buffer)


def figure_uri(figure: "Figure") -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=100, bbox_inches="tight")
    return _data_uri("png", buffer)


def _data_uri(kind: str, buffer: io.BytesIO) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"
