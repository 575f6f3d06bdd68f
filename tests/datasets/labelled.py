"""Writing label files as other tools do."""

import json

import numpy as np
from PIL import Image

WIDTH, HEIGHT = 40, 30


def square(left, top, side):
    return [left, top, left + side, top, left + side, top + side, left, top + side]


def square_mask(left, top, side):
    mask = np.zeros((HEIGHT, WIDTH), bool)
    mask[top : top + side, left : left + side] = True
    return mask


def picture(seed=0):
    blocks = np.random.default_rng(seed).integers(0, 256, (3, 4, 3), np.uint8)
    return blocks.repeat(10, axis=0).repeat(10, axis=1)


def save_image(path, values=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture() if values is None else values).save(path, **options)
    return path


def save_text(path, content, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding)
    return path


def coco(photos, first_id=1):
    """`photos` maps each file name to its annotations, which name their category in "name"."""
    names = list(dict.fromkeys(entry["name"] for entries in photos.values() for entry in entries))
    return {
        "images": [
            {"id": number, "file_name": name, "width": WIDTH, "height": HEIGHT}
            for number, name in enumerate(photos, first_id)
        ],
        "annotations": [
            {"image_id": number, "category_id": first_id + 3 * names.index(entry["name"]), **entry}
            for number, entries in enumerate(photos.values(), first_id)
            for entry in entries
        ],
        "categories": [{"id": first_id + 3 * index, "name": name} for index, name in enumerate(names)],
    }


def outlined(name, left=2, top=3, side=10, **more):
    return {"name": name, "segmentation": [square(left, top, side)], **more}


def coco_folder(folder, *annotations):
    save_image(folder / "a.png")
    save_text(folder / "labels.json", coco({"a.png": annotations}))
    return folder


def voc(*objects):
    """Each object is its name, its difficult flag and its four corners."""
    entries = "".join(
        f"<object><name>{name}</name><difficult>{difficult}</difficult><bndbox><xmin>{left}</xmin>"
        f"<ymin>{top}</ymin><xmax>{right}</xmax><ymax>{bottom}</ymax></bndbox></object>"
        for name, difficult, left, top, right, bottom in objects
    )
    size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height><depth></depth></size>"
    return f"<annotation><filename>stale.jpg</filename>{size}{entries}</annotation>"
