"""The labelled frame and its storage; readers of real datasets; exports; the Hub."""

from tomatoforge.datasets.dataset import LABEL_IMAGES, Dataset
from tomatoforge.datasets.frame import NOT_SEPARATED, Box, Camera, Frame, FruitLabel, PlantLabel
from tomatoforge.datasets.hub.fetching import resolve_folder
from tomatoforge.datasets.opening import dataset_splits, open_dataset
from tomatoforge.datasets.photos import find_photos, read_label_image, read_photo
from tomatoforge.datasets.store.writing import write_dataset
from tomatoforge.datasets.views import contact_sheet

__all__ = [
    "LABEL_IMAGES",
    "NOT_SEPARATED",
    "Box",
    "Camera",
    "Dataset",
    "Frame",
    "FruitLabel",
    "PlantLabel",
    "contact_sheet",
    "dataset_splits",
    "find_photos",
    "open_dataset",
    "read_label_image",
    "read_photo",
    "resolve_folder",
    "write_dataset",
]
