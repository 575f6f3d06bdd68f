"""Pascal VOC boxes."""

from pathlib import Path
from xml.etree import ElementTree

from tomatoforge.datasets.real.annotations import Annotation, Shape, box_between, declared_size, reading


def read_voc(path: Path, split: str | None) -> Annotation | None:
    """None for an XML file of another kind. Corners are taken as written, as today's tools mean them."""
    with reading(path):
        root = ElementTree.parse(path).getroot()
        if root.tag != "annotation":
            return None
        shapes = [
            Shape(
                entry.findtext("name", "").strip(),
                box=box_between(*(_corner(entry, side) for side in ("xmin", "ymin", "xmax", "ymax"))),
                details={"difficult": entry.findtext("difficult", "").strip().lower() in ("1", "true")},
            )
            for entry in root.iterfind("object")
        ]
        size = declared_size(
            root.findtext("size/width", "").strip(), root.findtext("size/height", "").strip()
        )
    # The <filename> inside goes stale when photos are renamed; the file's own name is what tools follow.
    return Annotation(path, path.name, shapes, size, split=split)


def _corner(entry: ElementTree.Element, side: str) -> str:
    if not (text := entry.findtext(f"bndbox/{side}")):
        raise KeyError(side)
    return text
