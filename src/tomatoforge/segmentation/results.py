"""The files that `segment` writes."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tomatoforge.core.classes import ClassTable
from tomatoforge.core.files import atomic_path, write_csv, write_text
from tomatoforge.core.pages import write_page
from tomatoforge.core.pictures import Picture, at_size, colour_classes, overlay, shrink
from tomatoforge.core.ripeness import LABORO_STAGES
from tomatoforge.datasets import CocoEntry, write_coco
from tomatoforge.segmentation.instances import COUNTED_SCORE
from tomatoforge.segmentation.prediction import Prediction
from tomatoforge.segmentation.windows import winners

OVERLAY_SIDE = 1280


@dataclass(frozen=True)
class PhotoResult:
    photo: str  # its path below the folder given, or a video's frame number
    name: str  # of its mask and overlay, without their suffixes
    stamp: list[int]  # the source file's size and time, to tell whether it has changed
    width: int = 0
    height: int = 0
    pixels: dict[str, int] = field(default_factory=dict)
    confidence: dict[str, float | None] = field(default_factory=dict)  # mean over the class's pixels
    fruit: list[dict[str, Any]] | None = None  # with bbox, area, score, ripeness and segmentation
    error: str | None = None
    trees: list[dict[str, Any]] = field(default_factory=list)  # from `trees`, as COCO annotations

    @property
    def counted(self) -> list[dict[str, Any]]:
        return [fruit for fruit in self.fruit or () if fruit["score"] >= COUNTED_SCORE]


def mask_path(out: Path, name: str) -> Path:
    return out / "masks" / f"{name}.png"


def overlay_path(out: Path, name: str) -> Path:
    return out / "overlays" / f"{name}.jpg"


def _note_path(out: Path, name: str) -> Path:
    return out / ".done" / f"{name}.json"


def finished(out: Path, job: PhotoResult) -> PhotoResult | None:
    """The result of an earlier run, if it is whole and its photo has not changed."""
    if not all(path(out, job.name).is_file() for path in (_note_path, mask_path, overlay_path)):
        return None
    result = PhotoResult(**json.loads(_note_path(out, job.name).read_bytes()))
    return result if (result.photo, result.stamp) == (job.photo, job.stamp) else None


def forget(out: Path, job: PhotoResult) -> None:
    for path in (_note_path, mask_path, overlay_path):
        path(out, job.name).unlink(missing_ok=True)


def painted(photo: Picture, prediction: Prediction, longest_side: int) -> Picture:
    """The photo tinted by class, with each counted fruit outlined."""
    small = shrink(photo, longest_side)
    semantic = at_size(prediction.semantic, *small.shape[:2])
    picture = overlay(small, colour_classes(semantic), 0.45)
    scale = small.shape[1] / photo.shape[1]
    for fruit in prediction.fruit or ():
        if fruit.score >= COUNTED_SCORE:
            mask = np.ascontiguousarray(fruit.mask, np.uint8)
            outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
            lines = [((outline + np.array(fruit.box[:2])) * scale).astype(np.int32) for outline in outlines]
            cv2.polylines(picture, lines, True, (255, 255, 255), 1, cv2.LINE_AA)
    return picture


def write_photo(out: Path, job: PhotoResult, photo: Picture, prediction: Prediction) -> PhotoResult:
    height, width = photo.shape[:2]
    labels = winners(prediction.probabilities)
    pixels, confidence = {}, {}
    for index, name in enumerate(prediction.found):
        pixels[name] = int(np.count_nonzero(prediction.semantic == prediction.classes.index(name)))
        inside = prediction.probabilities[index][labels == index + 1]
        confidence[name] = round(float(inside.mean()), 4) if inside.size else None
    fruit = [
        {
            "bbox": list(one.box),
            "area": one.area,
            "score": round(one.score, 4),
            "ripeness": one.ripeness,
            "segmentation": one.rle(height, width),
        }
        for one in prediction.fruit or ()
    ]
    result = PhotoResult(
        job.photo,
        job.name,
        job.stamp,
        width,
        height,
        pixels,
        confidence,
        None if prediction.fruit is None else fruit,
    )
    return keep(out, result, prediction.semantic, painted(photo, prediction, OVERLAY_SIDE))


def write_mask(path: Path, mask: NDArray[np.uint8]) -> None:
    with atomic_path(path) as partial:
        Image.fromarray(mask).save(partial, "PNG", compress_level=1)


def keep(out: Path, result: PhotoResult, mask: NDArray[np.uint8], picture: Picture) -> PhotoResult:
    """Write a photo's mask and overlay, and last the note that it is finished."""
    write_mask(mask_path(out, result.name), mask)
    with atomic_path(overlay_path(out, result.name)) as path:
        Image.fromarray(picture).save(path, "JPEG", quality=85)
    write_text(_note_path(out, result.name), json.dumps(asdict(result)))
    return result


def write_summaries(out: Path, model: str, classes: ClassTable, results: Sequence[PhotoResult]) -> None:
    good = [result for result in results if not result.error]
    found = list(good[0].pixels) if good else []
    header = [f"{name}_{column}" for name in found for column in ("pixels", "share", "confidence")]
    rows = ([result.photo, *_organ_cells(result, found), result.error] for result in results)
    write_csv(out / "organs.csv", ["photo", "mask", "width", "height", *header, "error"], rows)
    if good and good[0].fruit is not None:
        _write_fruit(out, good)
    page = {"model": model, "classes": classes, "results": results}
    write_page(out / "index.html", "tomatoforge.segmentation", "photos.html", **page)


def _organ_cells(result: PhotoResult, found: list[str]) -> list[object]:
    if result.error:
        return [None] * (3 + 3 * len(found))
    cells: list[object] = [f"masks/{result.name}.png", result.width, result.height]
    for name in found:
        pixels = result.pixels[name]
        cells += [pixels, round(pixels / (result.width * result.height), 6), result.confidence[name]]
    return cells


def _write_fruit(out: Path, results: Sequence[PhotoResult]) -> None:
    singles, counts = [], []
    for result in results:
        diameters = [round(2 * (fruit["area"] / np.pi) ** 0.5, 1) for fruit in result.counted]
        stages = [fruit["ripeness"] for fruit in result.counted]
        median = round(float(np.median(diameters)), 1) if diameters else None
        counts.append([result.photo, len(stages), *map(stages.count, LABORO_STAGES), median])
        singles += [
            [result.photo, number, fruit["ripeness"], fruit["score"], *fruit["bbox"], fruit["area"], diameter]
            for number, (fruit, diameter) in enumerate(zip(result.counted, diameters, strict=True), 1)
        ]
    write_csv(out / "counts.csv", ["photo", "fruit", *LABORO_STAGES, "median_diameter_pixels"], counts)
    header = "photo fruit ripeness score left top width height pixels diameter_pixels"
    write_csv(out / "fruit.csv", header.split(), singles)
    write_coco(out / "fruit.json", map(_coco_entry, results), terms="Model-labelled with tomatoforge")


def _coco_entry(result: PhotoResult) -> CocoEntry:
    return {
        "image": {"file_name": result.photo, "width": result.width, "height": result.height},
        "annotations": [
            {"category": f"{one['ripeness']}_fruit", "iscrowd": 0, **one} for one in result.counted
        ],
    }
