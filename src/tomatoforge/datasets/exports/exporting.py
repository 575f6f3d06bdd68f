"""`export`: any dataset into any format."""

from pathlib import Path
from typing import Literal, get_args

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.settings import suggestion
from tomatoforge.datasets.exports.coco import export_coco
from tomatoforge.datasets.exports.entries import map_entries
from tomatoforge.datasets.exports.hdf5 import export_hdf5
from tomatoforge.datasets.exports.png import export_png
from tomatoforge.datasets.exports.yolo import YoloRows, export_yolo
from tomatoforge.datasets.manifest import Layout, Manifest
from tomatoforge.datasets.opening import locate, open_splits
from tomatoforge.datasets.staging import staged_folder
from tomatoforge.datasets.store.writing import write_dataset


def export(
    dataset: str | Path,
    format: Layout,
    out: str | Path,
    *,
    lossless: bool = False,
    ripeness: bool = True,
    boxes: bool = False,
    objects: Literal["fruit", "plant"] = "fruit",
    min_size: int = 0,
) -> Path:
    """Stream `dataset` into `out`, a new or empty folder, and return it. A failed export leaves nothing.

    `lossless` makes PNG of pictures that would be encoded as JPEG. Without `ripeness`, COCO and YOLO
    have a single class of fruit. YOLO's rows describe the `objects` of at least `min_size` pixels across,
    as polygons unless `boxes` is set.
    """
    if format not in get_args(Layout):
        raise TomatoforgeError(f"there is no format '{format}'{suggestion(format, get_args(Layout))}")
    if format != "yolo" and (boxes or min_size or objects != "fruit"):
        raise TomatoforgeError("--boxes, --objects and --min-size apply only to the format yolo")
    parts = open_splits(locate(dataset))
    first = parts[0]
    if format == "parquet":
        return write_dataset(
            out,
            {part.split or "train": map_entries(part, lambda entry: entry.frame) for part in parts},
            first.classes,
            labelled=first.labelled,
            objects=first.objects,
            stages=first.stages,
            synthetic=first.synthetic,
            terms=first.terms,
            lossless=lossless,
        )
    stages = first.stages
    with staged_folder(Path(out)) as folder:
        match format:
            case "png":
                stages = export_png(parts, folder)
            case "coco":
                export_coco(parts, folder, lossless, ripeness)
            case "yolo":
                export_yolo(parts, folder, lossless, YoloRows(objects, ripeness, boxes, min_size))
            case "hdf5":
                export_hdf5(parts, folder)
        Manifest(
            layout=format,
            classes=first.classes,
            labelled=first.labelled,
            objects=first.objects,
            stages=stages,
            synthetic=first.synthetic,
            terms=first.terms,
            frames=sum(map(len, parts)),
            splits=tuple(part.split for part in parts if part.split),
        ).write(folder)
    return Path(out)
