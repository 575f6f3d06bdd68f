"""SAM 3 checkpoints in Meta's own format.

Each of transformers' weights is traced back to the tensor that it comes from, so none can be left at
a random value, and a tensor that nothing claims is an error unless it is known to be of no use.
"""

import pickle
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, cast

from tomatoforge import __version__
from tomatoforge.core.errors import TomatoforgeError, require_extra
from tomatoforge.core.files import claim_folder, write_json
from tomatoforge.segmentation.loading import find_model
from tomatoforge.segmentation.record import RECORD_FILE

if TYPE_CHECKING:
    from torch import Tensor

    from tomatoforge.segmentation.sam3 import Sam3

_CONVERSION_FILE = "conversion.json"

_BLOCK = {"mlp.fc1": "linear1", "mlp.fc2": "linear2", "cross_attn": "cross_attn_image"}
_NORMS = {f"layer_norm{number}": f"norm{number}" for number in (1, 2, 3)}
_PERCEPTRON = {f"layer{number + 1}": f"layers.{number}" for number in range(3)}

# By the part's name in transformers: its name at Meta, and the renamings within it, in order.
_PARTS: dict[str, tuple[str, dict[str, str]]] = {
    "vision_encoder.backbone": (
        "backbone.vision_backbone.trunk",
        {
            "embeddings.position_embeddings": "pos_embed",
            "embeddings.patch_embeddings.projection": "patch_embed.proj",
            "layer_norm": "ln_pre",
            "layers": "blocks",
            "attention.o_proj": "attn.proj",
            "attention": "attn",
            **_NORMS,
        },
    ),
    "vision_encoder.neck.fpn_layers": (
        "backbone.vision_backbone.convs",
        {
            "0.scale_layers.0": "0.dconv_2x2_0",
            "0.scale_layers.2": "0.dconv_2x2_1",
            "1.scale_layers.0": "1.dconv_2x2",
            "proj1": "conv_1x1",
            "proj2": "conv_3x3",
        },
    ),
    "text_encoder.text_model": (
        "backbone.language_backbone.encoder",
        {
            "embeddings.token_embedding": "token_embedding",
            "embeddings.position_embedding.weight": "positional_embedding",
            "final_layer_norm": "ln_final",
            "encoder.layers": "transformer.resblocks",
            "self_attn": "attn",
            "layer_norm1": "ln_1",
            "layer_norm2": "ln_2",
            "fc1": "c_fc",
            "fc2": "c_proj",
        },
    ),
    "text_encoder": ("backbone.language_backbone.encoder", {"text_projection.weight": "text_projection"}),
    "text_projection": ("backbone.language_backbone.resizer", {}),
    "geometry_encoder": (
        "geometry_encoder",
        {
            "layers": "encode",
            "vision_layer_norm": "img_pre_norm",
            "prompt_layer_norm": "norm",
            "output_layer_norm": "encode_norm",
            **_BLOCK,
            **_NORMS,
        },
    ),
    "detr_encoder": ("transformer.encoder", _BLOCK | _NORMS),
    "detr_decoder": (
        "transformer.decoder",
        {
            **_BLOCK,
            **_PERCEPTRON,
            "text_cross_attn": "ca_text",
            "vision_cross_attn": "cross_attn",
            "vision_cross_attn_layer_norm": "norm1",
            "self_attn_layer_norm": "norm2",
            "mlp_layer_norm": "norm3",
            "text_cross_attn_layer_norm": "catext_norm",
            "output_layer_norm": "norm",
            "presence_head": "presence_token_head",
            "presence_layer_norm": "presence_token_out_norm",
            "box_head": "bbox_embed",
            "box_rpb_embed_x": "boxRPB_embed_x",
            "box_rpb_embed_y": "boxRPB_embed_y",
        },
    ),
    "dot_product_scoring": (
        "dot_prod_scoring",
        {
            **_PERCEPTRON,
            "text_mlp": "prompt_mlp",
            "text_mlp_out_norm": "prompt_mlp.out_norm",
            "text_proj": "prompt_proj",
            "query_proj": "hs_proj",
        },
    ),
    "mask_decoder": (
        "segmentation_head",
        {
            "mask_embedder": "mask_predictor.mask_embed",
            "instance_projection": "instance_seg_head",
            "semantic_projection": "semantic_seg_head",
            "prompt_cross_attn": "cross_attend_prompt",
            "prompt_cross_attn_norm": "cross_attn_norm",
        },
    ),
}

# Video tracking, point prompts, and rotary tables that transformers computes.
_OF_NO_USE = re.compile(
    r"(tracker|inst_interactive_predictor|backbone\.vision_backbone\.sam2_convs)\..*"
    r"|geometry_encoder\.points_.*|.*\.freqs_cis(_real|_imag)?"
)


def meta_name(name: str) -> tuple[str, int | None]:
    """Meta's name for a weight, and which third of that tensor it is, where q, k and v are fused."""
    part = next(part for part in _PARTS if name.startswith(f"{part}."))
    prefix, renamings = _PARTS[part]
    rest = f"{name.removeprefix(part)}."
    for ours, theirs in renamings.items():
        rest = rest.replace(f".{ours}.", f".{theirs}.")
    name = prefix + rest.replace(".o_proj.", ".out_proj.").removesuffix(".")
    if fused := re.fullmatch(r"(.*)\.([qkv])_proj\.(weight|bias)", name):
        joint = "qkv." if part == "vision_encoder.backbone" else "in_proj_"
        return f"{fused[1]}.{joint}{fused[3]}", "qkv".index(fused[2])
    return name, None


def convert(checkpoint: str | Path, out: str | Path, base: str | Path = "sam3") -> Path:
    """Make `out` a whole SAM 3 model with the checkpoint's weights. No code in the file is run."""
    checkpoint, out, source = Path(checkpoint), Path(out), find_model(base)
    if source.record.family != "sam3" or source.folder:
        raise TomatoforgeError(f"the base must be an untuned SAM 3, which {source.name} is not")
    theirs = _read(checkpoint)
    claim_folder(out, _CONVERSION_FILE)
    if (out / RECORD_FILE).is_file():
        raise TomatoforgeError(f"{out} holds a model already; give a new folder")
    model = cast("Sam3", source.build(presence_gating=False))
    weights, unused = _converted(theirs, model.network.state_dict())
    model.network.load_state_dict(weights)
    model.record = model.record.but(weights="whole")
    write_json(
        out / _CONVERSION_FILE, {"version": __version__, "checkpoint": checkpoint.name, "left_out": unused}
    )
    model.save(out)
    return out


def _read(path: Path) -> dict[str, "Tensor"]:
    require_extra("train", "torch")
    import torch

    try:
        saved = torch.load(path, "cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, KeyError, IndexError):
        raise TomatoforgeError(
            f"{path} is not a checkpoint of plain tensors: it is damaged, or loading it would run code"
        ) from None
    for key in ("model", "state_dict"):
        if isinstance(saved, Mapping) and key in saved:
            saved = saved[key]
    if not isinstance(saved, Mapping) or not all(map(torch.is_tensor, saved.values())):
        raise TomatoforgeError(f"{path} holds no table of weights")
    return {
        re.sub(r"^(module\.)?(detector\.|sam3_model\.)?", "", str(name)): value
        for name, value in saved.items()
    }


def _converted(
    theirs: Mapping[str, "Tensor"], wanted: Mapping[str, "Tensor"]
) -> tuple[dict[str, "Tensor"], list[str]]:
    """The weights for transformers, and the names of Meta's tensors that it has no use for."""
    origins = {name: meta_name(name) for name in wanted}
    needed = {origin for origin, _ in origins.values()}
    if missing := sorted(needed - theirs.keys()):
        raise TomatoforgeError(
            f"the checkpoint lacks {len(missing)} of SAM 3's tensors, such as {missing[0]}"
        )
    unused = sorted(theirs.keys() - needed)
    if unknown := [name for name in unused if not _OF_NO_USE.fullmatch(name)]:
        raise TomatoforgeError(
            f"the checkpoint has {len(unknown)} tensors that SAM 3 has no place for, such as {unknown[0]}; "
            "if they are adapters, merge them first"
        )
    weights = {}
    for name, (origin, third) in origins.items():
        tensor = theirs[origin] if third is None else theirs[origin].chunk(3)[third]
        if origin.endswith(".pos_embed"):
            tensor = tensor[:, 1:]  # without the class token's row
        elif origin.endswith(".text_projection"):
            tensor = tensor.T
        if tensor.shape != wanted[name].shape:
            raise TomatoforgeError(
                f"{origin} gives the shape {list(tensor.shape)}, not {list(wanted[name].shape)}"
            )
        weights[name] = tensor
    return weights, unused
