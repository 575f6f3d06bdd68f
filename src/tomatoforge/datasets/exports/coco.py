"""COCO files with RLE masks, for exports and for models' results."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pycocotools import mask as coco_mask

from tomatoforge import __version__
from tomatoforge.core.classes import TOMATO_CLASSES, ClassTable
from tomatoforge.core.files import atomic_path
from tomatoforge.core.ripeness import LABORO_STAGES
from tomatoforge.datasets.dataset import Dataset
from tomatoforge.datasets.encoding import plain_record
from tomatoforge.datasets.exports.entries import UNDIVIDED, Entry, map_entries
from tomatoforge.datasets.frame import NOT_SEPARATED, Box, Frame, FruitLabel
from tomatoforge.datasets.masks import Rle, box_around, instance_rles, rle_box

RIPENESS_CATEGORIES = tuple(f"{stage}_fruit" for stage in LABORO_STAGES)
CocoEntry = dict[str, Any]  # plain JSON values, so that a resumable job can keep one for each photo


def fruit_category(fruit: FruitLabel, ripeness: bool) -> str:
    return f"{fruit.ripeness_class}_fruit" if ripeness and fruit.ripeness_class else "fruit"


def coco_entry(
    frame: Frame, file_name: str, classes: ClassTable = TOMATO_CLASSES, ripeness: bool = True
) -> CocoEntry:
    """A frame's part of a COCO file. A label's `score` is written where it has one.

    Fruit and plants are single objects. Fruit not told apart, and each other class of `semantic`, are
    crowds. Without `ripeness`, all fruit share one category.
    """
    fruit_masks, plant_masks, class_masks = (
        {} if values is None else instance_rles(values)
        for values in (frame.fruit_instance, frame.plant_instance, frame.semantic)
    )
    annotations = [
        _annotation(
            fruit_category(fruit, ripeness), fruit.box, fruit_masks.get(fruit.instance), plain_record(fruit)
        )
        for fruit in frame.fruit
    ]
    for plant in frame.plants:
        box = box_around(plant.box_centre, plant.box_half_extent)
        annotations.append(_annotation("plant", box, plant_masks.get(plant.instance), plain_record(plant)))
    crowds = {classes[value]: rle for value, rle in class_masks.items()}
    if frame.fruit_instance is not None:
        crowds.pop("fruit", None)
        crowds |= {"fruit": fruit_masks[NOT_SEPARATED]} if NOT_SEPARATED in fruit_masks else {}
    annotations += (_annotation(name, rle_box(rle), rle) for name, rle in crowds.items())
    annotations += (_annotation("fruit", box, None) for box in frame.crowd_boxes)
    image = {"file_name": file_name, "width": frame.image.shape[1], "height": frame.image.shape[0]}
    return {"image": image | ({"site": frame.site} if frame.site else {}), "annotations": annotations}


def _annotation(
    category: str, box: Box, rle: Rle | None, label: dict[str, Any] | None = None
) -> dict[str, Any]:
    """Without a `label` it is a crowd."""
    annotation = {"category": category, "bbox": list(map(float, box)), "iscrowd": int(label is None)}
    annotation |= (
        {"area": int(coco_mask.area(rle)), "segmentation": rle} if rle else {"area": float(box[2] * box[3])}
    )
    if label:
        known = {
            name: value for name, value in label.items() if value is not None and not name.startswith("box")
        }
        annotation |= {"score": known.pop("score")} if "score" in known else {}
        annotation["attributes"] = known
    return annotation


def write_coco(
    path: Path, entries: Iterable[CocoEntry], classes: ClassTable = TOMATO_CLASSES, terms: str | None = None
) -> None:
    """Stream entries into one file. Ids count from 1, and categories have the same ids in every file."""
    fruit = ("fruit", *RIPENESS_CATEGORIES)
    names = dict.fromkeys((*fruit, "plant", *classes[1:]))
    category_ids = {name: number for number, name in enumerate(names, 1)}
    images: list[dict[str, Any]] = []
    count = 0
    with atomic_path(path) as partial, partial.open("w", encoding="ascii") as file:
        file.write('{"annotations": [')
        for entry in entries:
            images.append({"id": len(images) + 1, **entry["image"]})
            for annotation in map(dict, entry["annotations"]):
                count += 1
                ids = {
                    "id": count,
                    "image_id": len(images),
                    "category_id": category_ids[annotation.pop("category")],
                }
                file.write(("," if count > 1 else "") + "\n" + json.dumps(ids | annotation))
        rest = {
            "images": images,
            "categories": [
                {"id": number, "name": name, "supercategory": "fruit" if name in fruit else name}
                for name, number in category_ids.items()
            ],
            "info": {"tomatoforge": __version__},
            "licenses": [{"id": 1, "name": terms}] if terms else [],
        }
        file.write(f"\n], {json.dumps(rest).removeprefix('{')}\n")


def export_coco(parts: Sequence[Dataset], folder: Path, lossless: bool, ripeness: bool) -> None:
    def convert(entry: Entry) -> CocoEntry:
        name = entry.save_image(folder / (entry.dataset.split or UNDIVIDED), lossless)
        return coco_entry(entry.frame, name, entry.dataset.classes, ripeness)

    for part in parts:
        path = folder / "annotations" / f"{part.split or UNDIVIDED}.json"
        write_coco(path, map_entries(part, convert), part.classes, part.terms)
