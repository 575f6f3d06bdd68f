"""SAM 3, as transformers' `Sam3Model`, run along its semantic path only."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.segmentation.attention import ATTENTION
from tomatoforge.segmentation.pretrained import PretrainedSegmenter, from_pretrained, load_network
from tomatoforge.segmentation.record import ModelRecord
from tomatoforge.segmentation.segmenter import Groups, Maps, Role, enlarged, normalised

_HALF = (0.5, 0.5, 0.5)
_TEXT_PARTS = ("text_encoder.", "text_projection.")
_OFF_THE_SEMANTIC_PATH = (
    "detr_decoder.",
    "dot_product_scoring.",
    "geometry_encoder.",
    "mask_decoder.instance_projection.",
    "mask_decoder.mask_embedder.",
    "mask_decoder.pixel_decoder.conv_layers.2.",
    "mask_decoder.pixel_decoder.norms.2.",
    "text_encoder.text_projection.",
    "vision_encoder.neck.fpn_layers.3.",
)


def sam3_config(source: str) -> Any:
    config = from_pretrained(transformers.AutoConfig, source)
    return getattr(config, "detector_config", config)  # Meta's release wraps it in the video model's


class Sam3(PretrainedSegmenter):
    """A group's map is the largest of its phrases' maps."""

    fixed_window = True
    open_vocabulary = True

    def __init__(self, record: ModelRecord, folder: Path | None) -> None:
        super().__init__(record, folder)
        self.tokenizer = from_pretrained(transformers.CLIPTokenizer, str(folder or self.source))
        self.multiple = self.network.config.vision_config.backbone_config.patch_size
        self.use_attention(ATTENTION)
        self._licence = licence_file(self.source)
        self._checkpointing = False
        self._text_cache: dict[str, Tensor] = {}

    def forward(self, images: Tensor, groups: Groups) -> Maps:
        vision = self.network.vision_encoder
        tokens = vision.backbone(normalised(images, _HALF, _HALF)).last_hidden_state
        grid = tokens.unflatten(1, (images.shape[1] // self.multiple, -1)).permute(0, 3, 1, 2)
        levels = [layer(grid) for layer in vision.neck.fpn_layers[:3]]
        logits = [torch.stack([self._map(levels, phrase) for phrase in group]).amax(0) for group in groups]
        return Maps(enlarged(torch.cat(logits, 1), images))

    def find_instances(self, image: Tensor, phrases: list[str], least_score: float) -> tuple[Tensor, Tensor]:
        """SAM 3's own detections in a (window, window, 3) image: (N, h, w) mask logits and (N,) scores."""
        vision = self.network.get_vision_features(normalised(image[None], _HALF, _HALF))
        masks, scores = [], []
        for phrase in phrases:
            found = self.network(vision_embeds=vision, **self._tokens(phrase))
            score = found.pred_logits[0].float().sigmoid() * found.presence_logits[0].float().sigmoid()
            masks.append(found.pred_masks[0, score >= least_score].float())
            scores.append(score[score >= least_score])
        return torch.cat(masks), torch.cat(scores)

    def train(self, mode: bool = True) -> "Sam3":
        """Frozen parts run without their dropout, as they will at inference."""
        super().train(mode)
        for part in self.network.children():
            part.train(mode and any(parameter.requires_grad for parameter in part.parameters()))
        self._text_cache.clear()
        return self

    def use_attention(self, implementation: str) -> None:
        """For the two parts that attend over all of an image's patches. Neither is given padding."""
        for part in (self.network.vision_encoder.backbone, self.network.detr_encoder):
            part.config._attn_implementation = implementation

    def role(self, parameter: str) -> Role:
        name = parameter.removeprefix("network.")
        if name.startswith(_TEXT_PARTS):
            return "text"
        return "encoder" if name.startswith("vision_encoder.backbone.") else "head"

    def checkpoint_gradients(self) -> None:
        backbone = self.network.vision_encoder.backbone
        backbone.supports_gradient_checkpointing = True  # its blocks do, though the class denies it
        backbone.activation_checkpointing_enable()
        self._checkpointing = True

    def check_phrases(self, phrases: Sequence[str]) -> None:
        limit = self.network.config.text_config.max_position_embeddings
        for phrase in phrases:
            if len(self.tokenizer(phrase)["input_ids"]) > limit:
                raise TomatoforgeError(f"'{phrase}' is too long: SAM 3 reads {limit} tokens")

    def blend(self, alpha: float) -> None:
        super().blend(alpha)
        self.merge_adapter()

    def _map(self, levels: list[Tensor], phrase: str) -> Tensor:
        """(B, 1, h, w) logits. One phrase at a time, so that the image features are never copied."""
        text = self._text(phrase).expand(len(levels[0]), -1, -1)
        if self._checkpointing and torch.is_grad_enabled():
            return checkpoint(self._decode, levels, text, use_reentrant=False)
        return self._decode(levels, text)

    def _decode(self, levels: list[Tensor], text: Tensor) -> Tensor:
        network, coarse = self.network, levels[-1]
        position = network.vision_encoder.neck.position_encoding(coarse.shape, coarse.device, coarse.dtype)
        fused = network.detr_encoder(
            vision_features=[coarse], text_features=text, vision_pos_embeds=[position]
        )
        logits = network.mask_decoder(
            decoder_queries=text[:, :0],
            backbone_features=levels,
            encoder_hidden_states=fused.last_hidden_state,
            prompt_features=text,
        ).semantic_seg.float()
        if not self.record.presence_gating:
            return logits
        presence = network.detr_decoder(
            vision_features=fused.last_hidden_state,
            text_features=text,
            vision_pos_encoding=fused.pos_embeds_flattened,
            spatial_shapes=fused.spatial_shapes,
        ).presence_logits[-1]
        return torch.logit(logits.sigmoid() * presence.float().sigmoid().view(-1, 1, 1, 1), eps=1e-7)

    def _text(self, phrase: str) -> Tensor:
        """(1, tokens, C). It has no padding, and so needs no attention mask."""
        if phrase in self._text_cache:
            return self._text_cache[phrase]
        text = self.network.get_text_features(**self._tokens(phrase)).pooler_output
        if not text.requires_grad:
            self._text_cache[phrase] = text
        return text

    def _tokens(self, phrase: str) -> Any:
        return self.tokenizer(phrase, return_tensors="pt").to(self.device)

    def _load_network(self, source: str) -> Any:
        config = sam3_config(source)
        patch = config.vision_config.backbone_config.patch_size
        if self.record.window % patch:
            raise TomatoforgeError(f"window: SAM 3 needs a multiple of {patch}, not {self.record.window}")
        config.image_size = self.record.window  # its rotary positions are fixed when it is built
        return load_network(transformers.Sam3Model, source, config=config)

    def _blocks(self) -> tuple[str, int]:
        return r"vision_encoder\.backbone\.layers", len(self.network.vision_encoder.backbone.layers)

    def _unused(self, parameter: str) -> bool:
        return parameter.startswith(_OFF_THE_SEMANTIC_PATH)

    def _write_weights(self, folder: Path) -> None:
        super()._write_weights(folder)
        size = {"height": self.record.window, "width": self.record.window}
        transformers.Sam3Processor(
            transformers.Sam3ImageProcessor(size=size), self.tokenizer
        ).save_pretrained(folder)
        if self._licence:
            shutil.copyfile(self._licence, folder / "LICENSE")


def licence_file(source: str) -> str | None:
    """The SAM License as it came with the weights; a derivative must carry a copy."""
    for offline in (True, False):
        with suppress(OSError):
            return transformers.utils.cached_file(source, "LICENSE", local_files_only=offline)
    return None
