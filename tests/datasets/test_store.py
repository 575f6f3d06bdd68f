import json
import pickle
from dataclasses import fields, replace

import numpy as np
import pyarrow.parquet as pq
import pytest

from tests.datasets.frames import assert_same_frame, assert_same_labels, contents, drawn_frame
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets import (
    Camera,
    Frame,
    FruitLabel,
    PlantLabel,
    dataset_splits,
    open_dataset,
    write_dataset,
)
from tomatoforge.datasets.store.card import write_card
from tomatoforge.datasets.store.schema import SCHEMA


def test_lossless_frames_come_back_exactly_in_any_order(tmp_path):
    frames = [drawn_frame(number, scene=3) for number in range(45)]
    write_dataset(tmp_path, {"train": iter(frames)}, lossless=True, frames_per_shard=41)
    dataset = pickle.loads(pickle.dumps(open_dataset(tmp_path)))
    assert list(dataset.ids) == [frame.id for frame in frames]
    for index in (42, 0, 5, 40, 41, -1):
        assert_same_frame(dataset.read(index), frames[index])
    assert pq.ParquetFile(tmp_path / "data/train/000000.parquet").metadata.row_group(0).num_rows <= 8


def test_jpeg_changes_only_the_colour_and_only_a_little(stored):
    frame, truth = open_dataset(stored).read(3), drawn_frame(3)
    assert_same_labels(frame, truth)
    assert np.abs(frame.image.astype(int) - truth.image).mean() < 3


def test_the_schema_holds_every_field():
    assert set(SCHEMA.names) == {field.name for field in fields(Frame)}
    for kind, struct in (
        (Camera, SCHEMA.field("camera").type),
        (PlantLabel, SCHEMA.field("plants").type.value_type),
        (FruitLabel, SCHEMA.field("fruit").type.value_type),
    ):
        assert set(struct.names) == {field.name for field in fields(kind)}


def test_only_the_labels_asked_for_are_read(stored):
    frame = open_dataset(stored).read(0, ["semantic"])
    assert frame.semantic is not None and frame.depth is None and frame.fruit_instance is None


def test_splits_are_chosen_by_suffix_or_argument(stored):
    assert dataset_splits(stored) == ("train", "validation")
    assert dataset_splits(f"{stored}:val") == ("validation",)
    assert [len(open_dataset(*name)) for name in ([stored], [f"{stored}:train"], [stored, "val"])] == [
        7,
        5,
        2,
    ]
    with pytest.raises(TomatoforgeError, match="no split 'trian'; did you mean 'train'"):
        open_dataset(f"{stored}:trian")
    with pytest.raises(TomatoforgeError, match=r"C:\\data\\gone does not exist"):
        open_dataset(r"C:\data\gone:train")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"plant_instance": np.full((48, 64), 70000)}, "0 to 65535"),
        ({"semantic": np.full((48, 64), 9, np.uint8)}, "class value"),
        ({"depth": np.ones((4, 4), np.uint16)}, "not the size"),
    ],
)
def test_labels_that_cannot_be_stored_are_refused_and_nothing_is_left(tmp_path, change, message):
    with pytest.raises(TomatoforgeError, match=message):
        write_dataset(tmp_path, {"train": [drawn_frame(0), replace(drawn_frame(1), **change)]})
    assert not list(tmp_path.iterdir())


def test_a_folder_in_use_is_left_alone(stored):
    before = contents(stored)
    with pytest.raises(TomatoforgeError, match="already holds"):
        write_dataset(stored, {"train": [drawn_frame(9)]})
    assert contents(stored) == before


def test_another_programs_parquet_file_is_named(stored):
    shard = stored / "data/train/000001.parquet"
    pq.write_table(pq.read_table(shard).drop_columns("depth"), shard)
    with pytest.raises(TomatoforgeError, match=r"000001\.parquet .* columns"):
        open_dataset(stored)


def test_a_newer_format_asks_for_an_upgrade(stored):
    path = stored / "tomatoforge.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 2}))
    with pytest.raises(TomatoforgeError, match="upgrade"):
        open_dataset(stored)


def test_rebuilding_the_card_keeps_what_a_user_added(stored):
    card = stored / "README.md"
    edited = card.read_text("utf-8").replace("---\n", "---\nlicense: mit\n", 1) + "\nOur own notes.\n"
    card.write_text(edited, "utf-8")
    (stored / "data/validation/000003.parquet").unlink()
    write_card(stored)
    text = card.read_text("utf-8")
    assert "license: mit" in text and text.endswith("Our own notes.\n") and text.count("## Columns") == 1
    assert "validation" not in text and "5 of 7 frames" in text
