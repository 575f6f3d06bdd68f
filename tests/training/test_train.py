import json
import re
from dataclasses import replace

import numpy as np
import pytest
import torch
import yaml
from PIL import Image
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.segmentation.tiny import drawing
from tomatoforge.core.classes import TREE_CLASSES
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets import publish, write_dataset
from tomatoforge.evaluation.overlap import iou, pixel_counts
from tomatoforge.segmentation import InferenceSettings, find_model, load_predictor
from tomatoforge.training import TRAINING_PRESETS, recipe, train, trainer
from tomatoforge.training.running import read_training


def weights(folder):
    return find_model(folder).build().state_dict()


@pytest.mark.parametrize("preset", ["compact-lora", "compact-full"])
def test_compact_learns(kit, preset):
    assert read_training(kit.trained(preset)).scores["mFG"] > 0.9


def fit(model, frame):
    """The mean IoU of the organs."""
    found = load_predictor(model, InferenceSettings(single_fruit=False))(frame.image).semantic
    return iou(pixel_counts(found, frame.semantic, range(1, 5))).mean()


@pytest.mark.parametrize("preset", ["deeplabv3plus", "segformer", "eomt"])
def test_each_baseline_overfits_a_few_frames(kit, tmp_path, preset):
    train(kit.renders, tmp_path, config=kit.recipe(preset, checks=0), steps=60)
    assert fit(tmp_path, drawing(0)) > 0.7


def test_sam3_overfits_a_few_frames_by_either_method(kit, tmp_path):
    train(
        kit.renders, tmp_path / "full", config=kit.recipe("sam3-full", gradient_checkpointing=False), steps=90
    )
    assert fit(tmp_path / "full", drawing(0)) > 0.7
    # LoRA needs a decoder that knows its phrases, so it starts from that model, on colours that defeat it.
    negative = replace(drawing(0), image=255 - drawing(0).image)
    dataset = write_dataset(tmp_path / "negative", {"train": [negative]}, lossless=True)
    settings = kit.recipe(
        "sam3-lora",
        base=None,
        batch=1,
        lora={"blocks": 4},
        optimiser={"encoder_rate": 2e-2, "weight_decay": 0},
    )
    train(dataset, tmp_path / "lora", tmp_path / "full", config=settings, steps=100)
    assert fit(tmp_path / "full", negative) < 0.3
    assert fit(tmp_path / "lora", negative) > 0.7


def test_the_papers_recipes():
    lora, full = recipe("sam3"), recipe("sam3", "full")
    assert (lora.method, lora.lora.blocks, lora.epochs, lora.steps) == ("lora", 12, 5, None)
    assert (full.method, full.epochs, full.steps) == ("full", 10, None)
    assert recipe("eomt").method == "full"
    assert recipe(overrides=["method=full"]) == TRAINING_PRESETS.load("compact-full")
    assert recipe(overrides=["epochs=3"]).steps is None
    assert recipe("tomato") == TRAINING_PRESETS.load("compact-adapt")


def test_sam3_lora_trains_q_k_and_v_of_the_last_blocks_and_nothing_else(kit):
    adapter = load_file(kit.trained("sam3-lora") / "adapter_model.safetensors")
    layers = "base_model.model.vision_encoder.backbone.layers"
    assert set(adapter) == {
        f"{layers}.{n}.attention.{p}_proj.lora_{m}.weight" for n in (2, 3) for p in "qkv" for m in "AB"
    }
    assert all(tensor.any() for tensor in adapter.values())


def test_sam3_full_tuning_is_exactly_the_semantic_path(kit):
    model = find_model(kit.sam3).build(presence_gating=False)
    model(torch.from_numpy(drawing(0).image)[None], [["leaf"]]).logits.sum().backward()
    reached = {name for name, parameter in model.named_parameters() if parameter.grad is not None}
    model.tune_fully()
    assert {name for name, parameter in model.named_parameters() if parameter.requires_grad} == reached
    base, tuned = weights(kit.sam3), weights(kit.trained("sam3-full"))
    moved = {name for name in base if not torch.equal(base[name], tuned[name])}
    assert {name for name in reached if name.endswith("weight")} <= moved <= reached


@pytest.mark.parametrize("preset", ["compact-lora", "sam3-full"])
def test_gradient_checkpointing_changes_nothing(kit, tmp_path, preset):
    runs = [
        train(
            kit.renders,
            tmp_path / str(on),
            config=kit.recipe(preset, gradient_checkpointing=on, checks=0),
            steps=4,
        )
        for on in (False, True)
    ]
    assert runs[0].losses == pytest.approx(runs[1].losses, 1e-4)


def test_accumulation_and_bf16_come_close_to_a_plain_run(kit, tmp_path):
    def run(name, **changes):
        shared = {
            "loss": {"dice": 0, "single_fruit": 0, "ripeness": 0},
            "architecture": {"dropout": 0},
            "checks": 0,
        }
        return train(
            kit.renders, tmp_path / name, config=kit.recipe("compact-lora", **shared, **changes), steps=5
        )

    plain = run("plain", batch=4).losses
    assert run("accumulated", batch=2, accumulation=2).losses == pytest.approx(plain, abs=1e-4)
    halved = run("bf16", batch=4, precision="bf16").losses
    assert halved != plain
    assert halved == pytest.approx(plain, abs=0.01)


def test_the_development_set_chooses_the_checkpoint(kit, tmp_path, monkeypatch):
    scores, states = iter([0.2, 0.9, 0.4]), []
    real_counts = trainer.pooled_counts

    def counts(predictor, dataset):
        assert dataset.split == "train"
        states.append({name: value.clone() for name, value in predictor.model.state_dict().items()})
        return real_counts(predictor, dataset)

    monkeypatch.setattr(trainer, "pooled_counts", counts)
    monkeypatch.setattr(trainer, "plain_scores", lambda *_: {"mFG": next(scores)})
    done = train(
        kit.renders, tmp_path, config=kit.recipe("compact-lora", checks=3), steps=6, develop=kit.real
    )
    assert (done.chosen_step, done.scores) == (4, {"mFG": 0.9})
    torch.testing.assert_close(weights(tmp_path), states[1], atol=0, rtol=0)
    assert (
        "3 real photos, for choosing the checkpoint. Drawn for tests, CC0."
        in (tmp_path / "README.md").read_text()
    )


def test_a_model_knows_only_the_classes_that_were_labelled(kit, tmp_path):
    train(kit.real, tmp_path, config=kit.recipe("compact-lora"), steps=1)
    assert find_model(tmp_path).record.data[0].split == "train"
    with pytest.raises(TomatoforgeError, match="not trained on 'leaf'"):
        load_predictor(tmp_path, phrases=["leaf"])


def test_going_on_from_a_model_adds_a_class_and_keeps_the_others(kit, tmp_path):
    frame = drawing(0)
    orchard = replace(frame, semantic=np.where(frame.semantic == 2, 5, frame.semantic).astype(np.uint8))
    dataset = write_dataset(tmp_path / "orchard", {"train": [orchard]}, TREE_CLASSES, lossless=True)
    settings = kit.recipe("compact-lora", nearest_row=False).model_copy(
        update={"base": None, "architecture": {}}
    )
    train(dataset, tmp_path / "model", kit.trained("compact-lora"), config=settings, steps=40)
    found = load_predictor(tmp_path / "model")(frame.image)
    assert found.classes == TREE_CLASSES
    assert np.mean(found.semantic == orchard.semantic) > 0.97


def test_self_training_learns_from_the_models_own_labels(kit, tmp_path, monkeypatch):
    (photos := tmp_path / "photos").mkdir()
    Image.fromarray(drawing(30).image).save(photos / "a.png")
    (photos / "b.jpg").write_bytes(b"unreadable")
    seen, real_read = [], trainer.ModelLabelled.read
    monkeypatch.setattr(
        trainer.ModelLabelled, "read", lambda *args: seen.append(real_read(*args)) or seen[-1]
    )
    settings = kit.recipe("compact-lora").model_copy(update={"base": None, "architecture": {}})
    train(
        kit.renders,
        tmp_path / "model",
        kit.trained("compact-lora"),
        config=settings,
        steps=6,
        unlabelled=photos,
    )
    sure = seen[0].semantic != 255
    assert 2 <= len(seen) <= 10
    predictor = load_predictor(kit.trained("compact-lora"), InferenceSettings(precision="fp32"))
    photo = drawing(30).image
    both = predictor(photo).probabilities + predictor(photo[:, ::-1].copy()).probabilities[..., ::-1]
    assert 0 < np.mean(~sure) == pytest.approx(np.mean(np.abs(both.max(0) / 2 - 0.5) < 0.2), abs=1e-3)
    assert np.mean((seen[0].semantic == drawing(30).semantic)[sure]) > 0.99
    assert find_model(tmp_path / "model").record.data[-1].use == "self-training"


def test_the_folder_is_true_and_can_be_published(kit):
    folder = kit.trained("sam3-full")
    card, record = (folder / "README.md").read_text(), json.loads((folder / "tomatoforge.json").read_text())
    assert yaml.safe_load(card.split("---")[1])["license_name"] == "sam-license"
    assert f"| renders:validation, 2 frames | mFG | {read_training(folder).scores['mFG']:.3f} |" in card
    assert str(kit.folder) not in card
    logs = {"training.json", "curve.png", "tensorboard"}
    assert (
        set(record["files"]) == {path.name for path in folder.iterdir()} - logs >= {"LICENSE", "config.json"}
    )
    assert set(publish(folder, "someone/model", dry_run=True).files) == set(record["files"])
    logged = EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("loss/total")
    assert [event.value for event in logged] == pytest.approx(read_training(folder).losses)


@pytest.mark.parametrize(
    ("preset", "changes", "message"),
    [
        ("compact-lora", {"crop": 100}, "multiple of 14"),
        ("compact-lora", {"weights": [1, 2]}, "one value for each of the 1 datasets"),
        ("compact-lora", {"prompts": {"friut": ["x"]}}, "did you mean 'fruit'?"),
        ("compact-lora", {"prompts": {"leaf": ["tomato"]}}, "'tomato' is given for two classes"),
        ("eomt", {"method": "lora"}, "must be full"),
        ("segformer", {"architecture": {"depth": 1}}, "did you mean 'depths'?"),
        ("deeplabv3plus", {"batch": 1}, "at least 2"),
    ],
)
def test_bad_recipes_are_refused_before_training(kit, tmp_path, preset, changes, message):
    with pytest.raises(TomatoforgeError, match=re.escape(message)):
        train(kit.renders, tmp_path, config=kit.recipe(preset, **changes), steps=1)


def test_frames_that_are_trained_on_cannot_choose_the_checkpoint(kit, tmp_path):
    with pytest.raises(TomatoforgeError, match="cannot be the development set"):
        train(kit.real, tmp_path, config=kit.recipe("compact-lora"), develop=kit.real)
