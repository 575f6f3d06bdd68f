"""Runs in L-Py's own interpreter, which need not have tomatoforge: derive one plant and save its triangles.

The job is JSON on standard input, and the one argument is the folder for the results.
"""

import json
import numbers
import random
import sys
from pathlib import Path
from typing import Any

NO_LPY = 3


def parameter(module: Any, name: str) -> Any:
    value = module.getParameter(name) if module.hasParameter(name) else None
    return value if isinstance(value, numbers.Real) else None


def main() -> None:
    job, folder = json.load(sys.stdin), Path(sys.argv[1])
    model = Path(job["model"])
    sys.path[0] = str(model.parent)  # for the model's own imports, in place of this file's neighbours
    try:
        import numpy as np
        from openalea import lpy
        from openalea.plantgl import all as plantgl
    except ImportError as error:
        print(error, file=sys.stderr)
        sys.exit(NO_LPY)

    seed = job["variables"]["SEED"]
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 (models draw from the global generator)
    system = lpy.Lsystem()
    system.filename = str(model)
    system.setCode(model.read_text(encoding="utf-8-sig", errors="replace"), job["variables"])
    string = system.derive(min(job["steps"], system.derivationLength))

    tesselator = plantgl.Tesselator()
    shapes: list[dict[str, Any]] = []
    vertices: list[tuple[float, float, float]] = []
    faces: list[tuple[int, int, int]] = []
    for shape in system.sceneInterpretation(string):
        if not shape.apply(tesselator) or tesselator.result is None:
            continue  # lines, points and text have no surface
        module, mesh = string[shape.id], tesselator.result
        own_id, ripeness = parameter(module, "id"), parameter(module, "ripeness")
        colour = shape.appearance.diffuseColor() if isinstance(shape.appearance, plantgl.Material) else None
        shapes.append(
            {
                "name": module.name,
                "place": shape.id,
                "id": int(own_id) if isinstance(own_id, numbers.Integral) else None,
                "ripeness": None if ripeness is None else float(ripeness),
                "colour": None if colour is None else [colour.red, colour.green, colour.blue],
                "vertices": [len(vertices), len(vertices) + len(mesh.pointList)],
                "faces": [len(faces), len(faces) + len(mesh.indexList)],
            }
        )
        vertices += [(point.x, point.y, point.z) for point in mesh.pointList]
        faces += [(f[0], f[1], f[2]) if mesh.ccw else (f[2], f[1], f[0]) for f in mesh.indexList]
        if len(faces) > job["max_triangles"]:
            sys.exit(f"the plant has more than {job['max_triangles']:,} triangles")
    np.save(folder / "vertices.npy", np.array(vertices, float).reshape(-1, 3))
    np.save(folder / "faces.npy", np.array(faces, int).reshape(-1, 3))
    (folder / "shapes.json").write_text(json.dumps({"shapes": shapes}), encoding="utf-8")


if __name__ == "__main__":
    main()
