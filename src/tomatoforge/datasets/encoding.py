"""A frame's parts as bytes and plain records, the same in Parquet and in every export."""

import io
from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar

import cv2
import numpy as np
import pydantic
from numpy.typing import NDArray
from PIL import Image

from tomatoforge.core.classes import CLASS_COLOURS
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.pictures import Picture
from tomatoforge.datasets.frame import Box, Camera, Frame, FruitLabel, PlantLabel

JPEG_QUALITY = 95
_PALETTE = CLASS_COLOURS.take(range(256), axis=0, mode="wrap").tobytes()
Label = TypeVar("Label", FruitLabel, PlantLabel)


def encode_picture(picture: Picture, lossless: bool = False, quality: int = JPEG_QUALITY) -> bytes:
    """JPEG with colour at full resolution, or PNG."""
    full_chroma = (cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)
    suffix, options = (
        (".png", ()) if lossless else (".jpg", (cv2.IMWRITE_JPEG_QUALITY, quality, *full_chroma))
    )
    return cv2.imencode(suffix, cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def picture_suffix(data: bytes) -> str:
    return ".png" if data.startswith(b"\x89PNG") else ".jpg"


def encode_classes(values: NDArray[np.uint8]) -> bytes:
    """A palette PNG: its values are the classes, and a viewer shows their colours."""
    image, buffer = Image.fromarray(values), io.BytesIO()
    image.putpalette(_PALETTE)
    image.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def as_stored(name: str, values: NDArray[np.integer], source: str) -> NDArray[Any]:
    """8-bit for "semantic" and 16-bit for the other label images. `source` names the values in errors."""
    dtype = np.uint8 if name == "semantic" else np.uint16
    stored: NDArray[Any] = values.astype(dtype, copy=False)
    if values.dtype != dtype and not np.array_equal(stored, values):
        raise TomatoforgeError(f"{source} must hold whole numbers from 0 to {np.iinfo(dtype).max}")
    return stored


def encode_label_image(name: str, values: NDArray[np.integer]) -> bytes:
    """PNG."""
    stored = as_stored(name, values, name)
    if name == "semantic":
        return encode_classes(stored)
    # These filters decode up to twice as fast as the default, and the files are no larger.
    row_filter = cv2.IMWRITE_PNG_FILTER_UP if name == "depth" else cv2.IMWRITE_PNG_FILTER_NONE
    options = (cv2.IMWRITE_PNG_COMPRESSION, 3, cv2.IMWRITE_PNG_FILTER, row_filter)
    return cv2.imencode(".png", stored, options)[1].tobytes()


def decode_image(name: str, data: bytes) -> NDArray[Any]:
    """The inverse of the encoders, for "image" or a label image. Raises OSError on damage."""
    if name == "semantic":
        return np.array(Image.open(io.BytesIO(data)))
    mode = cv2.IMREAD_COLOR_RGB if name == "image" else cv2.IMREAD_UNCHANGED
    values = cv2.imdecode(np.frombuffer(data, np.uint8), mode) if data else None
    if values is None:
        raise OSError(f"its {name} cannot be decoded")
    return values


def frame_record(frame: Frame) -> dict[str, Any]:
    """All but the frame's images, as values that JSON can hold."""
    return {
        "id": frame.id,
        "scene": frame.scene,
        "time": frame.time,
        "site": frame.site,
        "camera": frame.camera and plain_record(frame.camera),
        "plants": list(map(plain_record, frame.plants)),
        "fruit": list(map(plain_record, frame.fruit)),
        "crowd_boxes": np.asarray(frame.crowd_boxes).tolist(),
    }


def plain_record(item: Camera | FruitLabel | PlantLabel) -> dict[str, Any]:
    numeric = (tuple, np.ndarray, np.generic)
    return {
        name: np.asarray(value).tolist() if isinstance(value, numeric) else value
        for name, value in vars(item).items()
    }


def record_frame(record: Mapping[str, Any], images: Mapping[str, NDArray[Any]], typed: bool = False) -> Frame:
    """The inverse of `frame_record`; `images` has "image" and any label images.

    `typed` says that the file fixes the values' types, as Parquet does, so that they need no check.
    """
    camera, label = record["camera"], _label if typed else checked_label
    boxes = record["crowd_boxes"] if typed else _list_of(Box).validate_python(record["crowd_boxes"])
    return Frame(
        id=record["id"],
        scene=record["scene"],
        time=record["time"],
        site=record["site"],
        camera=camera
        and Camera(
            camera["width"],
            camera["height"],
            np.array(camera["K"]),
            np.array(camera["camera_to_world"]),
            tuple(camera["distortion"]),
            camera["view"],
        ),
        plants=tuple(label(PlantLabel, plant) for plant in record["plants"]),
        fruit=tuple(label(FruitLabel, fruit) for fruit in record["fruit"]),
        crowd_boxes=tuple(map(tuple, boxes)),
        **images,
    )


def checked_label(kind: type[Label], record: Mapping[str, Any]) -> Label:
    """From text that anyone may have edited. Raises ValueError."""
    return _list_of(kind).validate_python([record])[0]  # type: ignore[arg-type]


@cache
def _list_of(kind: Any) -> pydantic.TypeAdapter:
    return pydantic.TypeAdapter(list[kind], config={"allow_inf_nan": False})


def _label(kind: type[Label], record: Mapping[str, Any]) -> Label:
    stored = map(record.get, kind.__match_args__)  # its fields, in order
    values: list[Any] = [tuple(value) if type(value) is list else value for value in stored]
    return kind(*values)
