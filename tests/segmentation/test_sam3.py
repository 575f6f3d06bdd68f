import os
import re
import shutil

import numpy as np
import peft
import pytest
import torch
import transformers

from tests.segmentation.tiny import SIDE, drawing
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.segmentation import InferenceSettings, convert, find_model, load_predictor, pretrained
from tomatoforge.segmentation.meta_checkpoint import meta_name
from tomatoforge.training import blend

IMAGE = drawing(0).image


def plain_outputs(network, folder, phrase):
    tokenizer = transformers.CLIPTokenizer.from_pretrained(folder)
    pictures = transformers.Sam3ImageProcessor(size={"height": SIDE, "width": SIDE})
    inputs = transformers.Sam3Processor(pictures, tokenizer)(images=IMAGE, text=phrase, return_tensors="pt")
    with torch.no_grad():
        return network.eval()(
            **{name: inputs[name] for name in ("pixel_values", "input_ids", "attention_mask")}
        )


def enlarged(logits):
    return torch.nn.functional.interpolate(logits, SIDE, mode="bilinear").sigmoid()[0, 0].numpy()


def ours(model, phrase, **changes):
    settings = InferenceSettings(precision="fp32", single_fruit=False, **changes)
    return load_predictor(model, settings, [phrase])(IMAGE).probabilities[0]


def test_the_lean_path_equals_transformers_forward(kit):
    plain = plain_outputs(transformers.Sam3Model.from_pretrained(kit.sam3), kit.sam3, "a weed")
    np.testing.assert_allclose(
        ours(kit.sam3, "a weed", presence_gating=False), enlarged(plain.semantic_seg), atol=1e-5
    )
    gated = torch.logit(plain.semantic_seg.sigmoid() * plain.presence_logits.sigmoid())
    np.testing.assert_allclose(ours(kit.sam3, "a weed"), enlarged(gated), atol=1e-5)
    assert np.abs(ours(kit.sam3, "leaf") - enlarged(gated)).max() > 1e-3


def test_the_image_is_encoded_once_and_a_group_takes_its_largest_map(kit):
    predictor = load_predictor(kit.sam3, InferenceSettings(precision="fp32", single_fruit=False))
    calls = []
    predictor.model.network.vision_encoder.backbone.register_forward_hook(lambda *_: calls.append(1))
    leaf = predictor(IMAGE).probabilities[0]
    assert len(calls) == 1
    singles = np.max([ours(kit.sam3, phrase) for phrase in predictor.prompts["leaf"]], 0)
    assert (leaf >= singles - 1e-6).all()
    np.testing.assert_allclose(leaf, singles, atol=0.01)


def test_single_fruit_are_sam3s_own_detections(kit):
    plain = plain_outputs(transformers.Sam3Model.from_pretrained(kit.sam3), kit.sam3, "fruit")
    best = (plain.pred_logits.sigmoid() * plain.presence_logits.sigmoid())[0].max(0)
    fruit = load_predictor(kit.sam3, InferenceSettings(precision="fp32"), ["fruit"])(IMAGE).fruit
    assert fruit[0].score == pytest.approx(float(best.values), abs=1e-5)
    assert fruit[0].area == pytest.approx(
        (enlarged(plain.pred_masks[:, best.indices, None]) > 0.5).sum(), abs=3
    )


def test_another_window_and_a_wide_photo_work(kit):
    found = load_predictor(kit.sam3, InferenceSettings(window=56, single_fruit=False), ["leaf"])(
        IMAGE[:, :70]
    )
    assert found.semantic.shape == (SIDE, 70)
    assert found.tile_disagreement is not None
    with pytest.raises(TomatoforgeError, match="multiple of 14"):
        load_predictor(kit.sam3, InferenceSettings(window=100))
    with pytest.raises(TomatoforgeError, match="too long"):
        load_predictor(kit.sam3, phrases=["leaf " * 40])


@pytest.mark.parametrize("kind", ["adapter", "full", "blend"])
def test_tuned_models_load_in_the_plain_libraries(kit, tmp_path, kind):
    folder = kit.trained("sam3-full" if kind == "full" else "sam3-lora")
    if kind == "adapter":
        network = peft.PeftModel.from_pretrained(transformers.Sam3Model.from_pretrained(kit.sam3), folder)
    else:
        folder = blend(folder, tmp_path / "blend") if kind == "blend" else folder
        network = transformers.Sam3Model.from_pretrained(folder)
    expected = enlarged(plain_outputs(network, folder, "leaf").semantic_seg)
    np.testing.assert_allclose(ours(folder, "leaf"), expected, atol=1e-5)
    assert np.abs(expected - ours(kit.sam3, "leaf", presence_gating=False)).max() > 1e-3
    assert transformers.Sam3Processor.from_pretrained(folder).image_processor.size["height"] == SIDE


def test_weights_without_their_tokenizer_are_refused(kit, tmp_path):
    folder = shutil.copytree(kit.sam3, tmp_path / "sam3", ignore=shutil.ignore_patterns("tokenizer*"))
    with pytest.raises(TomatoforgeError, match="cannot load"):
        load_predictor(folder)


def test_a_user_without_access_is_told_how_to_get_it():
    class Gated:
        @staticmethod
        def from_pretrained(*_, **__):
            raise OSError("You are trying to access a gated repo.")

    with pytest.raises(TomatoforgeError, match=r"ask for access at https://huggingface.co/facebook/sam3"):
        pretrained.from_pretrained(Gated, find_model("sam3").record.base)


@pytest.mark.parametrize(
    ("name", "theirs", "third"),
    [
        (
            "vision_encoder.backbone.layers.31.attention.k_proj.bias",
            "backbone.vision_backbone.trunk.blocks.31.attn.qkv.bias",
            1,
        ),
        (
            "vision_encoder.neck.fpn_layers.0.scale_layers.2.weight",
            "backbone.vision_backbone.convs.0.dconv_2x2_1.weight",
            None,
        ),
        (
            "text_encoder.text_model.encoder.layers.3.mlp.fc2.weight",
            "backbone.language_backbone.encoder.transformer.resblocks.3.mlp.c_proj.weight",
            None,
        ),
        (
            "detr_encoder.layers.0.cross_attn.v_proj.weight",
            "transformer.encoder.layers.0.cross_attn_image.in_proj_weight",
            2,
        ),
        (
            "detr_decoder.layers.5.vision_cross_attn.o_proj.bias",
            "transformer.decoder.layers.5.cross_attn.out_proj.bias",
            None,
        ),
        ("detr_decoder.layers.1.self_attn_layer_norm.bias", "transformer.decoder.layers.1.norm2.bias", None),
        ("detr_decoder.box_head.layer3.weight", "transformer.decoder.bbox_embed.layers.2.weight", None),
        ("mask_decoder.semantic_projection.bias", "segmentation_head.semantic_seg_head.bias", None),
    ],
)
def test_metas_names(name, theirs, third):
    assert meta_name(name) == (theirs, third)


def in_metas_format(weights):
    parts = {}
    for name, tensor in weights.items():
        origin, third = meta_name(name)
        assert parts.setdefault(origin, {}).setdefault(third, tensor) is tensor
    theirs = {name: torch.cat([thirds[key] for key in sorted(thirds)]) for name, thirds in parts.items()}
    trunk, text = "backbone.vision_backbone.trunk", "backbone.language_backbone.encoder"
    theirs[f"{trunk}.pos_embed"] = torch.nn.functional.pad(theirs[f"{trunk}.pos_embed"], (0, 0, 1, 0))
    theirs[f"{text}.text_projection"] = theirs[f"{text}.text_projection"].T
    theirs[f"{trunk}.blocks.0.attn.freqs_cis"] = torch.zeros(2)
    return {f"detector.{name}": tensor for name, tensor in theirs.items()} | {
        "tracker.memory": torch.zeros(2)
    }


def test_a_checkpoint_in_metas_format_converts_with_every_key_accounted_for(kit, tmp_path):
    weights = find_model(kit.trained("sam3-full")).build().network.state_dict()
    theirs, path = in_metas_format(weights), tmp_path / "sam3.pt"
    torch.save({"model": theirs, "epoch": 10}, path)
    converted = transformers.Sam3Model.from_pretrained(convert(path, tmp_path / "model", kit.sam3))
    torch.testing.assert_close(converted.state_dict(), weights, atol=0, rtol=0)

    head = "segmentation_head.semantic_seg_head.bias"
    for changed, message in (
        (
            {name: value for name, value in theirs.items() if head not in name},
            f"lacks 1 of SAM 3's tensors, such as {head}",
        ),
        (theirs | {"blocks.0.lora_A": torch.zeros(1)}, "no place for, such as blocks.0.lora_A"),
        (theirs | {f"detector.{head}": torch.zeros(4)}, "gives the shape [4], not [1]"),
    ):
        torch.save(changed, path)
        with pytest.raises(TomatoforgeError, match=re.escape(message)):
            convert(path, tmp_path / "other", kit.sam3)


def test_a_checkpoint_that_would_run_code_is_refused(kit, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"model": MakesAFolder()}, tmp_path / "sam3.pt")
    with pytest.raises(TomatoforgeError, match="would run code"):
        convert(tmp_path / "sam3.pt", tmp_path / "model", kit.sam3)
    assert not (tmp_path / "ran").exists()
