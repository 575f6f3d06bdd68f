"""`unreal check`: build and capture known shapes on a real install, and compare them with the truth."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tomatoforge.core.files import atomic_path, write_json
from tomatoforge.core.pictures import colour_depth, colour_instances, tile
from tomatoforge.generator.labels import depth_millimetres
from tomatoforge.generator.unreal.building import build
from tomatoforge.generator.unreal.bundle import Bundle, Description
from tomatoforge.generator.unreal.camera import Images, SimulatorCamera, retried
from tomatoforge.generator.unreal.canvas import Canvas
from tomatoforge.generator.unreal.check_scene import check_scene, check_shots
from tomatoforge.generator.unreal.engine import Engine
from tomatoforge.generator.unreal.exporting import write_scene
from tomatoforge.generator.unreal.manifest import LevelManifest
from tomatoforge.generator.unreal.palette import BACKGROUND_INDEX, BLACK, UNKNOWN, Palette
from tomatoforge.generator.unreal.reading import LEAST_LABEL_AGREEMENT, Reader
from tomatoforge.generator.unreal.simulators import OwnSimulator

_SETTLE = 8
_FLOAT16_STEP = 2.0**-10  # as a share of the value, at most


@dataclass(frozen=True)
class Finding:
    subject: str
    passed: bool
    detail: str


def check(
    *,
    project: str | Path,
    out: str | Path,
    editor: str | Path | None = None,
    timeout: int = 120,
    start_timeout: float = 1800,
) -> list[Finding]:
    """`out` gets the scene's bundle, `check.json`, and `check.png`: colour, depth, labels and true labels."""
    from tomatoforge.generator.embedded.geometry import Geometry  # importing it claims a device

    engine = Engine.find(project, editor)
    bundle = Bundle.claim(out, Description(max_fruit=100))
    simulator = OwnSimulator(bundle, engine, timeout, start_timeout)
    scene, shots = check_scene(), check_shots()
    probe, canvases = Geometry(scene).probe, [Canvas.of(shot.lens.pinhole) for shot in shots]
    write_scene(bundle, 0, scene, shots, probe, "draft")
    build(bundle.folder, project=engine.project, editor=engine.editor, force=True)
    manifest = bundle.manifest(0)
    with closing(simulator):
        camera = SimulatorCamera(simulator.open(manifest), scene.lighting, _SETTLE)
        views = [retried(partial(camera.shoot, canvas)) for canvas in canvases]

    reader = Reader(scene, probe, manifest)
    truths = [reader.truth(canvas) for canvas in canvases]
    # The views stand side by side, so that they are judged together and a flip of rows stays a flip.
    seen = Images(
        *(np.hstack([getattr(view, name) for view in views]) for name in ("colour", "depth", "labels"))
    )
    indices, depth = np.hstack([truth[0] for truth in truths]), np.hstack([truth[1] for truth in truths])
    findings = list(_compare(seen, indices, depth, reader.palette, manifest))
    write_json(bundle.folder / "check.json", [asdict(finding) for finding in findings])
    pictures = (
        seen.colour,
        colour_depth(depth_millimetres(seen.depth)),
        seen.labels,
        colour_instances(indices),
    )
    with atomic_path(bundle.folder / "check.png") as path:
        Image.fromarray(tile([[picture] for picture in pictures])).save(path, "PNG")
    return findings


def _compare(
    seen: Images,
    true_indices: NDArray[np.int32],
    true_depth: NDArray[np.float32],
    palette: Palette,
    manifest: LevelManifest,
) -> Iterator[Finding]:
    """Each fault, once found, is undone, so that it does not fail the findings after it."""
    upright, flipped = (np.mean((depth > 0) == (true_depth > 0)) for depth in (seen.depth, seen.depth[::-1]))
    rows = slice(None, None, 1 if upright >= flipped else -1)
    yield Finding("row order", rows.step == 1, f"the {'top' if rows.step == 1 else 'bottom'} row comes first")
    colour, depth, labels = seen.colour[rows], seen.depth[rows], seen.labels[rows]

    def redness(organ: str) -> float:
        pixels = colour[np.isin(true_indices, [i for i, e in manifest.labels.items() if e.organ == organ])]
        return float(pixels[:, 0].mean() - pixels[:, 2].mean())

    straight, swapped = palette.decode(labels), palette.decode(labels[..., ::-1])
    labels_rgb = bool(np.sum(straight == true_indices) >= np.sum(swapped == true_indices))
    red, blue = redness("fruit"), redness("stem")
    order = "RGB" if red > 10 and blue < -10 else "BGR" if red < -10 and blue > 10 else "neither red nor blue"
    detail = f"colour is {order}; labels are {'RGB' if labels_rgb else 'BGR'}"
    yield Finding("channel order", labels_rgb and order == "RGB", detail)

    indices = straight if labels_rgb else swapped
    expected = set(np.unique(true_indices).tolist()) - {BLACK}
    found, unknown = len(expected & set(np.unique(indices).tolist())), int(np.sum(indices == UNKNOWN))
    detail = f"{found} of {len(expected)} labels found; {unknown} pixels of unknown colour"
    yield Finding("palette", found == len(expected) and not unknown, detail)

    shapes = (indices > BACKGROUND_INDEX) | (true_indices > BACKGROUND_INDEX)
    placed = float(np.mean(indices[shapes] == true_indices[shapes]))
    yield Finding("axes", placed >= LEAST_LABEL_AGREEMENT, f"{placed:.1%} of the shapes' pixels are in place")

    both = (depth > 0) & (true_depth > 0)
    ratios = depth[both] / true_depth[both] if both.any() else np.full(1, np.nan)
    scale = float(np.median(ratios))
    yield Finding("scale", abs(scale - 1) < 2 * _FLOAT16_STEP, f"one metre measures {scale:.4f} m")

    exact = float(np.mean(np.abs(ratios / scale - 1) <= 2 * _FLOAT16_STEP))
    sky = float(np.mean(depth[true_depth == 0] == 0))
    detail = f"{exact:.1%} is planar depth to float16's precision; {sky:.1%} of the sky has none"
    yield Finding("depth", min(exact, sky) >= 0.95, detail)
