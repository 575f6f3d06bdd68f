"""Tiny configurations of the real classes, with random weights, and drawings to train them on."""

import string

import cv2
import numpy as np
import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

from tomatoforge.core.classes import FLOWER, FRUIT, LEAF, STEM
from tomatoforge.datasets import Frame, FruitLabel

SIDE = 112
NO_AUGMENTATION = {
    **dict.fromkeys(("stretch", "rotation", "flip", "focus", "colour", "recolour"), 0),
    **dict.fromkeys(("blur", "sharpen", "noise", "jpeg"), 0),
    "zoom": 1,
}


def drawing(number, height=SIDE, width=SIDE):
    """A leaf, a stem, a flower and two touching fruit, one red and one yellow-green."""
    rng = np.random.default_rng(number)
    semantic, ids = np.zeros((height, width), np.uint8), np.zeros((height, width), np.uint16)
    x, y = map(int, rng.integers(-4, 5, 2))
    cv2.ellipse(semantic, (30 + x, 28 + y), (26, 20), 0, 0, 360, LEAF, -1)
    cv2.circle(semantic, (30 - x, 82 + y), 17, FLOWER, -1)
    semantic[:, 58 + x : 70 + x] = STEM
    for instance, row in ((1, 38), (2, 70)):
        cv2.circle(ids, (90 + y, row + x), 17, instance, -1)
    semantic[ids > 0] = FRUIT
    image = np.array([(90, 90, 110), (20, 120, 30), (30, 60, 220), (250, 250, 250), (220, 30, 20)], np.uint8)[
        semantic
    ]
    image[ids == 2] = (170, 220, 30)
    fruit = tuple(
        FruitLabel(i, i, tuple(map(float, cv2.boundingRect(np.uint8(ids == i)))), ripeness=ripeness)
        for i, ripeness in ((1, 1.0), (2, 0.0))
    )
    return Frame(f"{number:04d}", image, semantic, fruit_instance=ids, fruit=fruit)


def save_sam3(folder):
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    vit = {"num_hidden_layers": 4, "image_size": SIDE, "window_size": 4, "pretrain_image_size": 56}
    text = {"vocab_size": 514, "max_position_embeddings": 32, "projection_dim": 32, "num_hidden_layers": 1}
    tokens = {"bos_token_id": 512, "eos_token_id": 513, "pad_token_id": 513}
    config = transformers.Sam3Config(
        vision_config={
            "backbone_config": sizes | vit | {"global_attn_indexes": [1, 3], "model_type": "sam3_vit_model"},
            "fpn_hidden_size": 32,
        },
        text_config=sizes | text | tokens,
        geometry_encoder_config=sizes | {"num_layers": 1},
        detr_encoder_config=sizes | {"num_layers": 1},
        detr_decoder_config=sizes | {"num_layers": 1, "num_queries": 5},
        mask_decoder_config={"hidden_size": 32, "num_attention_heads": 2},
    )
    torch.manual_seed(0)
    network = transformers.Sam3Model(config)
    # The library's 0.02 suits wide layers. At this width it would leave the maps deaf to image and text.
    for module in network.modules():
        if isinstance(module, torch.nn.Linear | torch.nn.Conv2d | torch.nn.ConvTranspose2d):
            module.reset_parameters()
    network.save_pretrained(folder)
    clip_tokenizer().save_pretrained(folder)
    (folder / "LICENSE").write_text("Stands in for the SAM License.")
    return folder


def clip_tokenizer():
    symbols = sorted(ByteLevel.alphabet())
    words = [*symbols, *(f"{symbol}</w>" for symbol in symbols), "<|startoftext|>", "<|endoftext|>"]
    return transformers.CLIPTokenizer(vocab={word: index for index, word in enumerate(words)}, merges=[])


def save_dinov2(folder):
    torch.manual_seed(0)
    config = transformers.Dinov2Config(
        hidden_size=32, num_hidden_layers=3, num_attention_heads=2, image_size=SIDE
    )
    transformers.Dinov2Model(config).save_pretrained(folder)
    return folder


def save_text_encoder(folder):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    words += [start + letter for start in ("", "##") for letter in string.ascii_lowercase]
    transformers.BertTokenizer(vocab={word: index for index, word in enumerate(words)}).save_pretrained(
        folder
    )
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(words),
        hidden_size=48,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=48,
    )
    transformers.BertModel(config).save_pretrained(folder)
    return folder


def recipes(bases):
    """Changes that shrink each training preset, by its name."""
    shared = {
        "short_side": SIDE,
        "crop": SIDE,
        "batch": 2,
        "accumulation": 1,
        "checks": 1,
        "precision": "fp32",
    }
    shared["augmentation"] = NO_AUGMENTATION
    head = {"text_encoder": str(bases / "text"), "feature_blocks": [0, -1], "width": 32, "dropout": 0.05}
    compact = {"base": str(bases / "dinov2"), "architecture": head, "lora": {"blocks": 2}}
    sam3 = {
        "base": str(bases / "sam3"),
        "lora": {"blocks": 2},
        "prompts": {"leaf": ["leaf"], "stem": ["stem"]},
    }
    segformer = {
        "depths": [1] * 4,
        "hidden_sizes": [16] * 4,
        "num_attention_heads": [1] * 4,
        "decoder_hidden_size": 32,
    }
    eomt = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "num_blocks": 1}
    quick = {"optimiser": {"head_rate": 8e-3}}
    own = {
        "compact-lora": compact | quick,
        "compact-full": compact | {"optimiser": {"head_rate": 8e-3, "encoder_rate": 1e-3}},
        "sam3-lora": sam3 | {"optimiser": {"encoder_rate": 1e-2}},
        "sam3-full": sam3
        | {"optimiser": {"head_rate": 4e-3, "encoder_rate": 2e-3, "text_rate": 4e-3, "clip": 1}},
        "deeplabv3plus": quick | {"architecture": {"encoder_name": "tu-test_resnet", "decoder_channels": 16}},
        "segformer": quick | {"architecture": segformer, "short_side": 96, "crop": 96},
        "eomt": quick | {"architecture": eomt},
    }
    return {name: shared | changes for name, changes in own.items()}
