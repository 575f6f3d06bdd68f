"""Training on labelled photos that are large or damaged."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from tests.segmentation.tiny import SIDE, drawing
from tests.training.test_interruptions import assert_same_model, before_step
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets import export, open_dataset, write_dataset
from tomatoforge.training import train
from tomatoforge.training.reduction import Reduced


def test_a_reduced_photo_is_the_drawing_that_was_enlarged(tmp_path):
    small = drawing(0, width=SIDE + 28)
    arrays = {name: getattr(small, name) for name in ("image", "semantic", "fruit_instance")}
    large = replace(small, **{name: array.repeat(3, 0).repeat(3, 1) for name, array in arrays.items()})
    photos = write_dataset(tmp_path / "photos", {"train": [large, small]}, lossless=True)
    reduced = Reduced(open_dataset(photos), tmp_path / "copies", SIDE)
    for index in range(2):
        reduced.prepare(index)
        frame = reduced.read(index)
        np.testing.assert_array_equal(frame.semantic, small.semantic)
        np.testing.assert_array_equal(frame.fruit_instance, small.fruit_instance)
        assert cv2.PSNR(frame.image, small.image) > 35
        assert [fruit.ripeness for fruit in frame.fruit] == [1, 0]
    assert len(list((tmp_path / "copies").rglob("*.parquet"))) == 1


def test_a_truncated_photo_is_named_before_any_step_and_can_be_replaced(kit, tmp_path, monkeypatch):
    frames = [drawing(number) for number in range(40)]
    stored = write_dataset(tmp_path / "stored", {"train": frames}, synthetic=False)
    photo = min(export(stored, "coco", tmp_path / "photos").rglob("*.jpg"))
    whole, settings = photo.read_bytes(), kit.recipe("compact-lora", steps=21)
    photo.write_bytes(whole[: len(whole) // 2])
    with monkeypatch.context() as patch, pytest.raises(TomatoforgeError, match=photo.name):
        before_step(patch, 1, lambda _: pytest.fail("trained"))
        train(tmp_path / "photos", tmp_path / "run", config=settings)
    photo.write_bytes(whole)
    assert train(tmp_path / "photos", tmp_path / "run", config=settings).chosen_step == 21
    assert not (tmp_path / "run" / ".working").exists()


@pytest.mark.parametrize("workers", [0, 1])
def test_a_file_that_goes_bad_costs_no_step(kit, tmp_path, monkeypatch, workers):
    renders = write_dataset(tmp_path / "renders", {"train": [drawing(0), drawing(1)]})
    (shard,) = renders.rglob("*.parquet")
    whole, settings = shard.read_bytes(), kit.recipe("compact-lora", steps=8)
    with monkeypatch.context() as patch, pytest.raises(TomatoforgeError, match=r"step \d is saved") as raised:
        before_step(patch, 2, lambda _: shard.write_bytes(whole[:100]))
        train(renders, tmp_path / "run", config=settings, overrides={"workers": workers})
    assert shard.name in str(raised.value) and "\n" not in str(raised.value)
    assert (tmp_path / "run" / "checkpoint.pt").is_file()
    shard.write_bytes(whole)
    assert_same_model(*(train(renders, tmp_path / name, config=settings).folder for name in ("run", "whole")))
