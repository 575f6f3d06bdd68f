"""The labelled frame and its storage; readers of real datasets; exports; the Hub."""

from tomatoforge.datasets.dataset import LABEL_IMAGES, Dataset
from tomatoforge.datasets.exports.coco import CocoEntry, coco_entry, write_coco
from tomatoforge.datasets.exports.exporting import export
from tomatoforge.datasets.frame import NOT_SEPARATED, Box, Camera, Frame, FruitLabel, PlantLabel
from tomatoforge.datasets.hub.fetching import resolve_folder
from tomatoforge.datasets.hub.publishing import Publication, publish
from tomatoforge.datasets.inspection.inspecting import Inspection, inspect_dataset
from tomatoforge.datasets.masks import decode_rle, instance_boxes, instance_rles
from tomatoforge.datasets.opening import dataset_splits, open_dataset
from tomatoforge.datasets.photos import find_photos, read_label_image, read_photo
from tomatoforge.datasets.store.writing import write_dataset
from tomatoforge.datasets.views import contact_sheet

__all__ = [
    "LABEL_IMAGES",
    "NOT_SEPARATED",
    "Box",
    "Camera",
    "CocoEntry",
    "Dataset",
    "Frame",
    "FruitLabel",
    "Inspection",
    "PlantLabel",
    "Publication",
    "coco_entry",
    "contact_sheet",
    "dataset_splits",
    "decode_rle",
    "export",
    "find_photos",
    "inspect_dataset",
    "instance_boxes",
    "instance_rles",
    "open_dataset",
    "publish",
    "read_label_image",
    "read_photo",
    "resolve_folder",
    "write_coco",
    "write_dataset",
]
