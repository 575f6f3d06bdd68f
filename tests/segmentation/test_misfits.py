"""Files and settings that belong to another model."""

import shutil

import pytest

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.segmentation import find_model, load_predictor


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("adapter_model.safetensors", "head.safetensors", "another network's"),
        ("head.safetensors", "adapter_model.safetensors", "does not fit"),
    ],
)
def test_weights_in_the_wrong_place_are_refused(kit, tmp_path, source, target, message):
    model = shutil.copytree(kit.trained("compact-lora"), tmp_path / "model")
    shutil.copyfile(model / source, model / target)
    with pytest.raises(TomatoforgeError, match=message):
        load_predictor(model)


def test_an_adapter_for_other_layers_is_refused(kit, tmp_path):
    model = shutil.copytree(kit.trained("compact-lora"), tmp_path / "model")
    (model / "adapter_config.json").write_text('{"peft_type": "LORA", "target_modules": ["c_attn"]}')
    with pytest.raises(TomatoforgeError, match="does not fit"):
        load_predictor(model)


def test_an_architecture_of_the_wrong_type_is_named():
    with pytest.raises(TomatoforgeError, match=r"architecture: .*depths"):
        find_model("segformer").build(architecture={"depths": "deep"})
