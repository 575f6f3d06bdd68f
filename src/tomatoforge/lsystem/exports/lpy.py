"""A plant as an L-Py file: one module per organ, each drawing its own triangles. Metres, Z up."""

from pathlib import Path

import numpy as np

from tomatoforge.core.files import write_text
from tomatoforge.core.pictures import to_srgb
from tomatoforge.lsystem.mesh import Mesh, split_faces
from tomatoforge.lsystem.plant import Plant

_TEMPLATE = """\
# A plant grown by tomatoforge. Metres, Z up.
from openalea.plantgl.all import Material, TriangleSet

# Each organ: colour, corners in units of 10 micrometres, triangles.
ORGANS = []
{organs}

def surface(row):
    corners, triangles = (list(map(int, text.split())) for text in ORGANS[row][1:])
    points = [tuple(c / 100000 for c in corners[i : i + 3]) for i in range(0, len(corners), 3)]
    faces = [tuple(triangles[i : i + 3]) for i in range(0, len(triangles), 3)]
    return TriangleSet(points, faces, solid=False)

def paint(row):
    return Material(ambient=tuple(c // 2 for c in ORGANS[row][0]), diffuse=2)

{modules}

Axiom: {axiom}

derivation length: 0
production:

interpretation:

{interpretation}

endlsystem
"""


def write_lpy(path: Path, plant: Plant, mesh: Mesh) -> None:
    organs, axiom = plant.organs, []
    lines: list[str] = []
    for row, used, local in split_faces(mesh.faces, mesh.face_organ):
        colour = tuple((to_srgb(mesh.colours[used].mean(axis=0)) * 255).round().astype(int).tolist())
        ripeness = None if np.isnan(organs.ripeness[row]) else round(float(organs.ripeness[row]), 4)
        corners = (mesh.vertices[used] * 1e5).round().astype(int)
        numbers = (" ".join(map(str, values.ravel().tolist())) for values in (corners, local))
        axiom.append(
            f"{plant.classes[organs.kind[row]].capitalize()}({organs.id[row]}, {ripeness}, {len(lines)})"
        )
        lines.append(f"ORGANS.append({(colour, *numbers)!r})")
    names = [name.capitalize() for name in plant.classes[1:]]
    text = _TEMPLATE.format(
        organs="\n".join(lines),
        modules="\n".join(f"module {name}(id, ripeness, row)" for name in names),
        axiom=" ".join(axiom),
        interpretation="\n".join(
            f"{name}(id, ripeness, row) --> SetColor(paint(row)) @g(surface(row))" for name in names
        ),
    )
    write_text(path, text)
