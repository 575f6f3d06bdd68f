"""Drawn rows of trees, and tiny configurations of the real networks with random weights."""

import functools

import cv2
import numpy as np
import torch
import transformers
from PIL import Image

from tests.segmentation import tiny
from tomatoforge.core.classes import LEAF, TRUNK
from tomatoforge.datasets import Frame, PlantLabel

HEIGHT, WIDTH = 112, 168
TRUNKS = (28, 84, 140)


def row(number=0):
    """Three trees at 2 m, and between the first two a small one at 5 m."""
    shift = 2 * number
    trees, semantic = np.zeros((HEIGHT, WIDTH), np.uint16), np.zeros((HEIGHT, WIDTH), np.uint8)
    trees[70:84, 54:58], semantic[70:84, 54:58] = 4, TRUNK
    for instance, x in enumerate(TRUNKS, 1):
        cv2.ellipse(trees, (x + shift, 40), (22, 32), 0, 0, 360, instance, -1)
        trees[70:104, x + shift - 4 : x + shift + 4] = instance
        semantic[70:104, x + shift - 4 : x + shift + 4] = TRUNK
    semantic[(trees > 0) & (semantic == 0)] = LEAF
    image = np.array([(150, 190, 250), (20, 120, 30), *[(0, 0, 0)] * 3, (110, 50, 20)], np.uint8)[semantic]
    image[trees == 4] = 170
    depth = np.select([trees == 4, trees > 0], [5000, 2000], 0).astype(np.uint16)
    plants = tuple(PlantLabel(i, i, (0, 0), (1, 1), nearest_row=i < 4) for i in range(1, 5))
    return Frame(f"{number:04d}", image, semantic, depth, trees, plants=plants)


def save(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(values).save(path)


def save_row(folder, name="a", number=0):
    """A photo with its trunks and depth, and the settings that use them."""
    frame = row(number)
    save(folder / "photos" / f"{name}.png", frame.image)
    save(folder / "trunks" / f"{name}.png", np.uint8((frame.semantic == TRUNK) & (frame.plant_instance < 4)))
    save(folder / "depth" / f"{name}.png", frame.depth)
    return {"trunks.files": folder / "trunks", "vegetation.depth": folder / "depth"}


def _saved(folder, network, processor):
    network.save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)


@functools.cache
def sam(folder, kind):
    torch.manual_seed(0)
    prompts = {"hidden_size": 32, "image_size": 64, "patch_size": 16}
    decoder = {"hidden_size": 32, "mlp_dim": 32, "num_attention_heads": 2, "iou_head_hidden_dim": 32}
    if kind == "sam2":
        backbone = {"model_type": "sam2_hiera_det_model", "hidden_size": 8, "image_size": [64, 64]}
        backbone["blocks_per_stage"] = [1, 1, 2, 1]
        backbone |= {"embed_dim_per_stage": [8, 16, 32, 64], "num_attention_heads_per_stage": [1] * 4}
        backbone |= {"global_attention_blocks": [3], "window_size_per_stage": [8, 4, 2, 2]}
        vision = {
            "backbone_config": backbone,
            "backbone_channel_list": [64, 32, 16, 8],
            "fpn_hidden_size": 32,
        }
        vision["backbone_feature_sizes"] = [[16, 16], [8, 8], [4, 4]]
        config = transformers.Sam2Config(
            vision_config=vision, prompt_encoder_config=prompts, mask_decoder_config=decoder
        )
        processor = transformers.Sam2ImageProcessor(size={"height": 64, "width": 64})
        return _saved(folder / kind, transformers.Sam2Model(config), processor)
    vision = {"hidden_size": 16, "output_channels": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    vision |= {
        "image_size": 64,
        "window_size": 2,
        "global_attn_indexes": [1],
        "num_pos_feats": 16,
        "mlp_dim": 16,
    }
    name = {"sam": "Sam", "sam_hq": "SamHQ"}[kind]
    config = getattr(transformers, f"{name}Config")(
        vision_config=vision,
        prompt_encoder_config=prompts,
        mask_decoder_config=decoder | ({"vit_dim": 16} if kind == "sam_hq" else {}),
    )
    network = getattr(transformers, f"{name}Model")(config)
    for module in network.modules():  # the library's own start leaves the masks deaf to the photo
        if isinstance(module, torch.nn.Linear | torch.nn.Conv2d | torch.nn.ConvTranspose2d):
            module.reset_parameters()
    sizes = {"size": {"longest_edge": 64}, "pad_size": {"height": 64, "width": 64}}
    return _saved(folder / kind, network, transformers.SamImageProcessor(**sizes))


def grounding_dino(folder):
    words = tiny.save_text_encoder(folder / "text")
    backbone = transformers.SwinConfig(
        embed_dim=8, depths=[1, 1, 1], num_heads=[1, 1, 1], window_size=2, out_indices=[2, 3]
    )
    layers = {"encoder_layers": 1, "decoder_layers": 2, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16}
    config = transformers.GroundingDinoConfig(
        backbone_config=backbone,
        text_config=transformers.BertConfig.from_pretrained(words),
        d_model=32,
        num_queries=3,
        num_feature_levels=2,
        encoder_attention_heads=2,
        decoder_attention_heads=2,
        **layers,
    )
    processor = transformers.GroundingDinoProcessor(
        transformers.GroundingDinoImageProcessor(size={"shortest_edge": 64, "longest_edge": 128}),
        transformers.BertTokenizer.from_pretrained(words),
    )
    return _saved(folder / "grounding", transformers.GroundingDinoForObjectDetection(config), processor)


def depth_anything(folder, kind):
    """It answers 2, in metres or as an inverse depth, for every pixel."""
    backbone = transformers.Dinov2Config(
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        out_indices=[1, 2],
        reshape_hidden_states=False,
    )
    config = transformers.DepthAnythingConfig(
        backbone_config=backbone,
        reassemble_hidden_size=16,
        neck_hidden_sizes=[8, 8],
        reassemble_factors=[2, 1],
        fusion_hidden_size=8,
        depth_estimation_type=kind,
        max_depth=4 if kind == "metric" else 1,
    )
    network = transformers.DepthAnythingForDepthEstimation(config)
    torch.nn.init.zeros_(network.head.conv3.weight)
    torch.nn.init.constant_(network.head.conv3.bias, 0 if kind == "metric" else 2)
    return _saved(folder / kind, network, transformers.DPTImageProcessor(size={"height": 56, "width": 56}))
