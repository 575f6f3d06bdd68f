"""Any frames come back from each layout; a damaged file gives them or an error that names it."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from tests.datasets.frames import assert_same_frame, assert_same_labels, box_of, drawn_frame
from tests.datasets.properties import fresh_folder, seeded
from tomatoforge.core.classes import FRUIT
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.ripeness import LABORO_STAGES
from tomatoforge.datasets import NOT_SEPARATED, Frame, FruitLabel, export, open_dataset, write_dataset

IDS = st.sampled_from(["test", "classes", "a.b", "A.jpg", "../a", "a_mask"]) | st.text(max_size=4)


@st.composite
def frames(draw):
    values = st.sampled_from([0, 1, 300, NOT_SEPARATED - 1, NOT_SEPARATED])
    instances = draw(arrays(np.uint16, array_shapes(min_dims=2, max_dims=2, max_side=7), elements=values))
    random, shape = np.random.default_rng(draw(st.integers(0, 9))), instances.shape
    fruit = tuple(
        FruitLabel(
            value,
            draw(st.integers(0, 2**62)),
            box_of(instances == value),
            ripeness=draw(st.none() | st.floats(0, 1)),
            ripeness_class=draw(st.sampled_from([None, *LABORO_STAGES])),
        )
        for value in np.setdiff1d(instances, [0, NOT_SEPARATED]).tolist()
    )
    return Frame(
        draw(IDS),
        random.integers(0, 256, (*shape, 3), np.uint8),
        np.where(instances, FRUIT, random.integers(0, FRUIT, shape)).astype(np.uint8),
        random.integers(0, 2**16, shape, np.uint16),
        fruit_instance=instances,
        fruit=fruit,
        site=draw(st.none() | st.text(min_size=1, max_size=4)),
    )


def masks(frame):
    return [
        (fruit.ripeness_class, (frame.fruit_instance == fruit.instance).tolist()) for fruit in frame.fruit
    ]


@pytest.mark.parametrize("layout", ["parquet", "png", "hdf5", "coco", "yolo"])
@seeded(8)
@given(frames(), frames())
def test_any_frames_come_back_from_each_export(layout, first, second):
    with fresh_folder() as folder:
        write_dataset(folder / "in", {"train": [first], "test": [second]}, lossless=True)
        out = export(folder / "in", layout, folder / "out", lossless=True)
        for split, truth in (("train", first), ("test", second)):
            (frame,) = open_dataset(out, split)
            assert masks(frame) == masks(truth)
            if layout == "coco":  # its ids are the photos' names
                frame = replace(frame, id=truth.id, depth=truth.depth)
            if layout != "yolo":
                assert_same_labels(frame, truth, ("image", "semantic", "depth", "fruit_instance"))
                assert frame.site == truth.site


TRUTH = drawn_frame(0, size=(32, 24))


@pytest.fixture(scope="module")
def layouts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("layouts")
    write_dataset(folder / "parquet", {"train": [TRUTH]}, lossless=True)
    for layout in ("png", "hdf5", "coco"):
        export(folder / "parquet", layout, folder / layout)
    return folder


def read_with(layouts, name, change):
    """The frame while a file is changed, or None after an error, which must name that file."""
    path = layouts / name
    whole = path.read_bytes()
    try:
        path.write_bytes(change(whole))
        dataset = open_dataset(layouts / name.split("/")[0])
        assert len(dataset.ids) == 1
        return dataset.read(0)
    except TomatoforgeError as error:
        assert path.name in str(error)
        return None
    finally:
        path.write_bytes(whole)


SHARD = "parquet/data/train/000000.parquet"
RECORD = "png/train/json/00000000.json"
PICTURES = [f"png/train/{name}/00000000.png" for name in ("image", "semantic", "depth", "fruit_instance")]


@seeded(60)
@given(
    st.sampled_from([SHARD, "parquet/tomatoforge.json", "hdf5/train.h5", RECORD, *PICTURES]), st.floats(0, 1)
)
def test_a_truncated_file_is_whole_or_refused(layouts, name, share):
    if frame := read_with(layouts, name, lambda data: data[: int(share * len(data))]):
        assert_same_frame(frame, TRUTH)


@seeded(80)
@given(st.integers(0, 10**4), st.integers(0, 7))
def test_a_flipped_bit_in_a_shards_pages_is_noticed(layouts, place, bit):
    def flipped(data):
        data, footer = bytearray(data), int.from_bytes(data[-8:-4], "little")  # the footer has no checksum
        data[place * (len(data) - footer - 8) // 10**4] ^= 1 << bit
        return data

    if frame := read_with(layouts, SHARD, flipped):
        assert_same_frame(frame, TRUTH)


@seeded(60)
@given(
    st.sampled_from([RECORD, "coco/annotations/train.json"]),
    st.sampled_from(["instance", "id", "ripeness", "diameter", "centre", "visible_fraction"]),
    st.sampled_from([float("nan"), float("inf"), "x", [1], {"a": 1}]),
)
def test_junk_in_an_exported_label_is_refused(layouts, name, key, junk):
    def spoilt(data):
        content = json.loads(data)
        (content["fruit"][0] if name == RECORD else content["annotations"][0]["attributes"])[key] = junk
        return json.dumps(content).encode()

    assert read_with(layouts, name, spoilt) is None
