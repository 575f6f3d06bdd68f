"""The labelled frame, rendered or real."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# In `fruit_instance`: fruit whose individuals are not told apart, such as a COCO crowd.
NOT_SEPARATED = 65535

# Left, top, width, height in pixels, measured from the picture's corner, as in COCO.
Box = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class Camera:
    """OpenCV's conventions: x right, y down, z forward, and the first pixel's centre at (0, 0)."""

    width: int
    height: int
    K: NDArray[np.float64]  # (3, 3) pixels
    camera_to_world: NDArray[np.float64]  # (4, 4) metres, Z up
    distortion: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0, 0.0)  # k1, k2, p1, p2, k3
    view: str = ""  # the kind of shot, such as "aisle"


@dataclass(frozen=True)
class PlantLabel:
    instance: int  # its value in `plant_instance`
    id: int  # the same in every frame of the scene
    box_centre: tuple[float, float]  # of its visible pixels, measured as a Box is
    box_half_extent: tuple[float, float]
    stage: str | None = None
    nearest_row: bool | None = None
    score: float | None = None  # a model's confidence, where the label is a prediction


@dataclass(frozen=True)
class FruitLabel:
    """What a source does not know is None."""

    instance: int  # its value in `fruit_instance`
    id: int  # the same in every frame of the scene
    box: Box  # of its visible pixels
    plant: int | None = None  # a PlantLabel's id
    truss: int | None = None
    ripeness: float | None = None  # coloured share of the skin
    ripeness_class: str | None = None  # one of core.ripeness.LABORO_STAGES
    diameter: float | None = None  # metres
    centre: tuple[float, float, float] | None = None  # world metres
    amodal: str | None = None  # its mask with nothing in front: COCO's compressed RLE counts, frame-sized
    visible_fraction: float | None = None  # visible pixels over amodal pixels
    difficult: bool | None = None  # Pascal VOC's flag
    score: float | None = None  # a model's confidence, where the label is a prediction


@dataclass(frozen=True, eq=False)
class Frame:
    """A label that the source lacks, or that the reader did not ask for, is None or empty."""

    id: str
    image: NDArray[np.uint8]  # (H, W, 3) sRGB, upright
    semantic: NDArray[np.uint8] | None = None  # (H, W) values of the dataset's class table
    depth: NDArray[np.uint16] | None = None  # (H, W) millimetres along the optical axis; 0 for none
    plant_instance: NDArray[np.uint16] | None = None  # (H, W) 0 for none
    fruit_instance: NDArray[np.uint16] | None = None  # (H, W) 0 for none
    plants: tuple[PlantLabel, ...] = ()
    fruit: tuple[FruitLabel, ...] = ()
    camera: Camera | None = None
    scene: int | None = None
    time: str | None = None  # ISO 8601, the scene's local solar time
    site: str | None = None  # where a real photo was taken
    crowd_boxes: tuple[Box, ...] = ()  # in a set without masks, what NOT_SEPARATED is in a set with them
