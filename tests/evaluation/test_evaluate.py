import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from tests.segmentation.tiny import drawing
from tomatoforge.cli.main import app
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets import open_dataset, write_dataset
from tomatoforge.evaluation import Contender, data, evaluate, evaluating
from tomatoforge.segmentation import load_predictor


def test_no_default_reaches_the_wrong_split(kit, tmp_path):
    assert data.open_for(kit.real, data.FOR_REPORTING).split == "test"
    assert data.open_for(kit.renders, data.FOR_REPORTING).split == "validation"
    assert data.open_for(kit.real, data.FOR_CHOOSING).split == "train"
    assert data.open_for(f"{kit.real}:train", data.FOR_REPORTING).split == "train"
    for split, purpose in (("test", data.FOR_TRAINING), ("train", data.FOR_REPORTING)):
        with pytest.raises(TomatoforgeError, match=f"name it: .*:{split}"):
            data.open_for(write_dataset(tmp_path / split, {split: [drawing(0)]}), purpose)


def test_the_command_scores_two_models_on_every_kind_of_dataset(kit, tmp_path):
    photos = tmp_path / "Tom & Jo"
    photos.mkdir()
    for number in range(3):
        Image.fromarray(drawing(number).image).save(photos / f"{number}.png")
    boxes = write_dataset(
        tmp_path / "boxes", {"test": [replace(drawing(7), semantic=None, fruit_instance=None)]}
    )
    model, out = kit.trained("compact-lora"), tmp_path / "out"
    datasets = [f"--on={name}" for name in (kit.renders, kit.real, photos, boxes)]
    ran = CliRunner().invoke(app, ["evaluate", str(model), str(kit.sam3), *datasets, "--out", str(out)])
    assert ran.exit_code == 0, ran.exception
    assert "Fruit IoU on real photos" in ran.stdout

    results = json.loads((out / "evaluation.json").read_text())
    scores, predictor = results["scores"]["compact-lora"], load_predictor(model)
    pairs = [
        (predictor(frame.image).semantic == 4, frame.semantic == 4)
        for frame in open_dataset(kit.real, "test")
    ]
    pooled = sum(np.sum(a & b) for a, b in pairs) / sum(np.sum(a | b) for a, b in pairs)
    assert scores["real:test"]["fruit"] == scores["real datasets"]["macro"] == pytest.approx(pooled)
    assert "leaf" not in scores["real:test"]
    assert scores["renders:validation"]["mIoU"] > 0.9
    assert scores["real:test"]["mask AP50"] == scores["boxes:test"]["box AP50"] == 1
    assert "mask AP" not in scores["boxes:test"]
    assert scores[photos.name]["frames won"] + results["scores"]["sam3"][photos.name]["frames won"] == 3
    assert results["settings"]["sam3"]["real:test"]["presence_gating"] is True
    assert results["comparisons"][0]["difference"]["low"] > 0.5
    assert f"iou,real:test,compact-lora,fruit,{pooled}" in (out / "scores.csv").read_text()
    page = (out / "index.html").read_text()
    assert "Worst cases of sam3" in page
    assert "Tom &amp; Jo" in page
    assert "Tom & Jo" not in page


def test_scores_are_reused_until_a_label_or_a_setting_changes(kit, tmp_path, monkeypatch):
    calls, real_score = [], evaluating.score
    monkeypatch.setattr(evaluating, "score", lambda *args: calls.append(1) or real_score(*args))

    def fruit_iou(frame, **overrides):
        shutil.rmtree(tmp_path / "data", ignore_errors=True)
        dataset = write_dataset(tmp_path / "data", {"test": [frame]})
        done = evaluate([Contender("m", kit.trained("compact-lora"), overrides)], dataset, tmp_path / "out")
        return done.scores["m"]["data:test"]["fruit"]

    assert fruit_iou(drawing(9)) == fruit_iou(drawing(9)) > 0.9
    assert len(calls) == 1
    assert fruit_iou(replace(drawing(9), semantic=drawing(9).semantic % 4)) == 0
    fruit_iou(drawing(9), short_side=98)
    assert len(calls) == 3


def test_scoring_on_the_training_frames_is_flagged(kit, tmp_path):
    done = evaluate(kit.trained("compact-lora"), f"{kit.renders}:train", tmp_path / "out", frames=2)
    assert done.notes == ("compact-lora used renders:train for training, so its score there is optimistic.",)
    assert done.tables[0].title == "IoU on renders:train, 2 frames"


def test_a_frame_without_its_masks_is_named(kit, tmp_path):
    frames = [drawing(0), replace(drawing(1), id="bare", semantic=None)]
    with pytest.raises(TomatoforgeError, match="bare in data:test lacks"):
        evaluate(kit.sam3, write_dataset(tmp_path / "data", {"test": frames}), tmp_path / "out")
