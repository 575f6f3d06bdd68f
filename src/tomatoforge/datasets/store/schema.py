"""The columns of a shard."""

import json

import pyarrow as pa

from tomatoforge.datasets.dataset import LABEL_IMAGES

IMAGE_COLUMNS = ("image", *LABEL_IMAGES)
_IMAGE = pa.struct({"bytes": pa.binary(), "path": pa.string()})
_NUMBERS = pa.list_(pa.float64())
_CAMERA = {
    "width": pa.int32(),
    "height": pa.int32(),
    "K": pa.list_(_NUMBERS),
    "camera_to_world": pa.list_(_NUMBERS),
    "distortion": _NUMBERS,
    "view": pa.string(),
}
_PLANT = {
    "instance": pa.int32(),
    "id": pa.int64(),
    "box_centre": _NUMBERS,
    "box_half_extent": _NUMBERS,
    "stage": pa.string(),
    "nearest_row": pa.bool_(),
    "score": pa.float64(),
}
_FRUIT = {
    "instance": pa.int32(),
    "id": pa.int64(),
    "box": _NUMBERS,
    "plant": pa.int64(),
    "truss": pa.int64(),
    "ripeness": pa.float64(),
    "ripeness_class": pa.string(),
    "diameter": pa.float64(),
    "centre": _NUMBERS,
    "amodal": pa.string(),
    "visible_fraction": pa.float64(),
    "difficult": pa.bool_(),
    "score": pa.float64(),
}
# Hugging Face's `datasets` decodes the columns named here, and infers the rest.
_FEATURES = {"info": {"features": {name: {"_type": "Image"} for name in IMAGE_COLUMNS}}}

SCHEMA = pa.schema(
    {
        "id": pa.string(),
        **dict.fromkeys(IMAGE_COLUMNS, _IMAGE),
        "scene": pa.int64(),
        "time": pa.string(),
        "site": pa.string(),
        "camera": pa.struct(_CAMERA),
        "plants": pa.list_(pa.struct(_PLANT)),
        "fruit": pa.list_(pa.struct(_FRUIT)),
        "crowd_boxes": pa.list_(_NUMBERS),
    },
    metadata={"huggingface": json.dumps(_FEATURES)},
)
RECORD_COLUMNS = tuple(name for name in SCHEMA.names if name not in IMAGE_COLUMNS)
