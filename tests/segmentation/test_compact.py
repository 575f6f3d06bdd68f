import json
import shutil

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from tests.segmentation.tiny import drawing
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.segmentation import InferenceSettings, attention, find_model, load_predictor
from tomatoforge.segmentation.compact_head import EdgeUpsampler


def test_colour_moves_an_edge_but_cannot_pick_a_class():
    colour = torch.zeros(1, 3, 14, 70)
    colour[:, 0, :, :31] = colour[:, 0, :, 56:63] = 2  # the edge lies inside cell 4; cell 8 only looks alike
    values = torch.tensor([5.0] * 4 + [0.0] + [-5.0] * 5).expand(1, 1, 2, 10)
    fine = EdgeUpsampler(7)(
        values, torch.zeros(1, 1, 2, 10), colour, torch.nn.functional.avg_pool2d(colour, 7)
    )
    assert (fine[..., :31] > 4.9).all()
    assert (fine[..., 31:] < -4.9).all()


@pytest.mark.parametrize("cached", [200, 4000])
def test_the_cpus_attention_agrees_with_torchs(monkeypatch, cached):
    monkeypatch.setattr(attention, "_CACHED_SCORES", cached)
    query, key, value = torch.randn(3, 2, 3, 30, 8, generator=torch.Generator().manual_seed(0))
    exact, _ = attention._attend(None, query, key, value, None, 0.3)
    quick, _ = attention._attend(None, query.bfloat16(), key.bfloat16(), value.bfloat16(), None, 0.3)
    torch.testing.assert_close(quick.float(), exact, atol=0.04, rtol=0)


def test_it_finds_a_phrase_it_knows_and_refuses_any_other(kit):
    frame = drawing(20)
    found = load_predictor(kit.trained("compact-lora"), phrases=[" Tomato "])(frame.image)
    assert np.mean((found.semantic == 4) == (frame.semantic == 4)) > 0.99
    assert set(np.unique(found.semantic)) == {0, 4}
    with pytest.raises(TomatoforgeError, match=r"not trained on 'cucumber' and knows only: leaf, "):
        load_predictor(kit.trained("compact-lora"), phrases=["cucumber"])


def test_a_negative_phrase_finds_nothing(kit):
    found = load_predictor(kit.trained("compact-lora"), phrases=["dog"])(drawing(20).image)
    assert found.probabilities.max() < 0.5


def test_touching_fruit_are_separated_with_their_ripeness(kit):
    fruit = load_predictor(kit.trained("compact-lora"))(drawing(20).image).fruit
    counted = sorted((one for one in fruit if one.score >= 0.5), key=lambda one: one.top)
    assert [one.ripeness for one in counted] == ["fully_ripened", "green"]


def test_a_12_megapixel_photo_and_its_reduced_copy_give_the_same_masks(kit):
    predictor = load_predictor(kit.trained("compact-lora"), InferenceSettings(single_fruit=False))
    large = cv2.resize(drawing(20).image, (3500, 3500), interpolation=cv2.INTER_CUBIC)
    small = cv2.resize(large, (500, 500), interpolation=cv2.INTER_AREA)
    assert np.mean(predictor(large).semantic[3::7, 3::7] == predictor(small).semantic) > 0.995


def drop_a_tensor(path):
    tensors = {name: tensor.clone() for name, tensor in load_file(path).items()}
    tensors.pop(max(tensors))
    save_file(tensors, path, {"format": "pt"})


def change_record(**changes):
    return lambda path: path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("preset", "file", "damage", "message"),
    [
        ("compact-lora", "head.safetensors", drop_a_tensor, "Missing key"),
        ("compact-lora", "adapter_model.safetensors", drop_a_tensor, "does not fit its base model"),
        ("compact-full", "model.safetensors", drop_a_tensor, "lacks 1 of the model's weights"),
        ("compact-lora", "head.safetensors", lambda path: path.write_bytes(b"cut"), "cannot be loaded"),
        ("compact-lora", "head.safetensors", lambda path: path.unlink(), "lacks its file head"),
        ("compact-lora", "adapter_config.json", lambda path: path.write_text("{"), "is damaged"),
        ("compact-lora", "tomatoforge.json", lambda path: path.write_text("{"), "is damaged"),
        ("compact-lora", "tomatoforge.json", change_record(format=2), "upgrade tomatoforge"),
    ],
)
def test_loading_is_strict(kit, tmp_path, preset, file, damage, message):
    folder = shutil.copytree(kit.trained(preset), tmp_path / "model")
    damage(folder / file)
    with pytest.raises(TomatoforgeError, match=message):
        load_predictor(folder)


def test_names_that_are_no_usable_model_say_why(kit):
    with pytest.raises(TomatoforgeError, match="until it is trained"):
        load_predictor("compact")
    with pytest.raises(TomatoforgeError, match="holds a dataset, not a model"):
        find_model(kit.renders)
