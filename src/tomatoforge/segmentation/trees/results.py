"""The files that `trees` writes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

from tomatoforge.core.files import write_csv
from tomatoforge.core.pages import write_page
from tomatoforge.core.pictures import Picture, at_size, colour_instances, overlay, shrink
from tomatoforge.datasets import CocoEntry, instance_rles, write_coco
from tomatoforge.datasets.masks import rle_box
from tomatoforge.segmentation import results
from tomatoforge.segmentation.results import OVERLAY_SIDE, PhotoResult
from tomatoforge.segmentation.trees.prompt import Prompt
from tomatoforge.segmentation.trees.separator import Row

_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)


def painted_trees(
    photo: Picture, trees: NDArray[np.integer], longest_side: int, prompts: Sequence[Prompt] = ()
) -> Picture:
    """The photo tinted by tree, with each prompt's box, its points as dots and its negatives as rings."""
    small = shrink(photo, longest_side)
    ids = at_size(trees, *small.shape[:2])
    picture, radius = overlay(small, colour_instances(ids), 0.45), max(max(small.shape) // 160, 2)
    colours = colour_instances(np.arange(1, len(prompts) + 2)[None])[0].tolist()
    for number, (prompt, colour) in enumerate(zip(prompts, colours, strict=False), 1):
        shown = prompt.scaled(small.shape[1] / photo.shape[1])
        on, off, box = (points.round().astype(int).tolist() for points in (shown.on, shown.off, shown.box))
        for point in off:
            cv2.circle(picture, point, 2 * radius, colour, 1, cv2.LINE_AA)
        for point in on:
            cv2.circle(picture, point, radius + 1, _WHITE, -1, cv2.LINE_AA)
            cv2.circle(picture, point, radius, colour, -1, cv2.LINE_AA)
        if box:
            cv2.rectangle(picture, *box, colour, 2)
        for x, y in (on or box)[:1]:
            for ink, thickness in ((_BLACK, 4), (_WHITE, 1)):
                place = (x + 2 * radius, y)
                cv2.putText(picture, str(number), place, 0, radius / 7, ink, thickness, cv2.LINE_AA)
    return picture


def write_photo(out: Path, job: PhotoResult, photo: Picture, row: Row) -> PhotoResult:
    trees = []
    for number, rle in instance_rles(row.trees).items():
        record = {"bbox": list(rle_box(rle)), "area": int(coco_mask.area(rle)), "segmentation": rle}
        score = {"score": round(row.trunks.scores[number - 1], 4)} if row.trunks else {}
        trees.append(record | score | {"attributes": {"instance": number, "id": number}})
    if row.trunks is not None:
        results.write_mask(out / "trunks" / f"{job.name}.png", row.trunks.ids.astype(np.uint8))
    result = replace(job, width=photo.shape[1], height=photo.shape[0], trees=trees)
    picture = painted_trees(photo, row.trees, OVERLAY_SIDE, row.prompts)
    return results.keep(out, result, row.trees.astype(np.uint8), picture)


def write_summaries(out: Path, strategy: str, photos: Sequence[PhotoResult]) -> None:
    good = [photo for photo in photos if not photo.error]
    rows = (
        [
            photo.photo,
            tree["attributes"]["id"],
            *map(int, tree["bbox"][::-1]),
            tree["area"],
            tree.get("score"),
        ]
        for photo in good
        for tree in photo.trees
    )
    header = "photo tree height_pixels width_pixels top left area_pixels trunk_score"
    write_csv(out / "trees.csv", header.split(), rows)
    counts = ([photo.photo, None if photo.error else len(photo.trees), photo.error] for photo in photos)
    write_csv(out / "counts.csv", ["photo", "trees", "error"], counts)
    write_coco(out / "trees.json", map(_coco_entry, good), terms="Model-labelled with tomatoforge")
    write_page(
        out / "index.html", "tomatoforge.segmentation.trees", "trees.html", strategy=strategy, results=photos
    )


def _coco_entry(photo: PhotoResult) -> CocoEntry:
    return {
        "image": {"file_name": photo.photo, "width": photo.width, "height": photo.height},
        "annotations": [{"category": "plant", "iscrowd": 0, **tree} for tree in photo.trees],
    }
