"""The compact model: DINOv2 features, MiniLM phrase embeddings and a light head."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from pydantic import Field
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional

from tomatoforge.core.classes import ClassTable
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.seeds import stream
from tomatoforge.core.settings import Settings, validate
from tomatoforge.segmentation.attention import ATTENTION
from tomatoforge.segmentation.compact_head import QUERY_SIZE, TEXT_GAIN, CompactHead
from tomatoforge.segmentation.pretrained import PretrainedSegmenter, blend_into, from_pretrained, load_network
from tomatoforge.segmentation.prompts import Prompts, phrase_classes
from tomatoforge.segmentation.record import ModelRecord
from tomatoforge.segmentation.segmenter import Groups, Maps, Role, normalised, reading_weights

HEAD_FILE = "head.safetensors"


class CompactArchitecture(Settings):
    text_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    """A BERT, by its Hub id or folder."""
    feature_blocks: tuple[int, ...] = Field((-7, -5, -3, -1), min_length=1)
    """The encoder blocks that the head reads; −1 is the last."""
    width: int = Field(128, ge=8)
    dropout: float = Field(0.15, ge=0, lt=1)


class Compact(PretrainedSegmenter):
    """`anchor` is the head that belongs with the untuned encoder, towards which `blend` moves.

    The folder keeps the phrases' embeddings, so only training on new phrases needs the text encoder.
    """

    gives_fruit_fields = True
    embeddings: Tensor

    def __init__(self, record: ModelRecord, folder: Path | None) -> None:
        super().__init__(record, folder)
        self.architecture = validate(CompactArchitecture, record.architecture)
        self.record = record.but(architecture=self.architecture.model_dump())
        config = self.network.config
        depth, blocks = config.num_hidden_layers, self.architecture.feature_blocks
        if not all(-depth <= block < depth for block in blocks):
            raise TomatoforgeError(f"architecture.feature_blocks: the encoder has only {depth} blocks")
        self.feature_blocks = {block % depth for block in blocks}
        self.multiple = config.patch_size
        self.encoder_frozen = False
        if folder is None:
            self._build_head(self._embed(_phrases(record)))
            for head in (self.head, self.anchor):
                _aim_phrases(head, self.embeddings, self.record, {})
        else:
            with reading_weights(folder):
                saved = load_file(folder / HEAD_FILE)
                self._build_head(torch.zeros(len(_phrases(record)), saved["embeddings"].shape[1]))
                self.load_state_dict({**self.network.state_dict(prefix="network."), **saved})

    def forward(self, images: Tensor, groups: Groups) -> Maps:
        with torch.set_grad_enabled(torch.is_grad_enabled() and not self.encoder_frozen):
            features = self._features(images)
        row = {phrase: index for index, phrase in enumerate(_phrases(self.record))}
        embeddings = [self.embeddings[[row[phrase] for phrase in group]].mean(0) for group in groups]
        return self.head(features, images, torch.stack(embeddings))

    def role(self, parameter: str) -> Role:
        return "encoder" if parameter.startswith("network.") else "head"

    def checkpoint_gradients(self) -> None:
        self.network.activation_checkpointing_enable()

    def learn_phrases(self, classes: ClassTable, prompts: Prompts, negatives: Sequence[str]) -> None:
        before, old_embeddings = _phrases(self.record), self.embeddings
        super().learn_phrases(classes, prompts, negatives)
        if _phrases(self.record) != before:
            self.embeddings = self._embed(_phrases(self.record))
            for head in (self.head, self.anchor):
                learnt = dict(zip(before, head.queries(old_embeddings).detach(), strict=True))
                _aim_phrases(head, self.embeddings, self.record, learnt)

    def keep_anchor(self) -> None:
        self.anchor.load_state_dict(self.head.state_dict())

    def tune_with_lora(self, rank: int, alpha: float, blocks: int) -> None:
        self._start_from_own_weights()
        super().tune_with_lora(rank, alpha, blocks)

    def tune_fully(self) -> None:
        self._start_from_own_weights()
        super().tune_fully()

    def blend(self, alpha: float) -> None:
        super().blend(alpha)
        blend_into(self.head, self.anchor, alpha)

    def _start_from_own_weights(self) -> None:
        """A whole encoder becomes the base of further tuning, so its head becomes the anchor."""
        if self.record.weights == "whole":
            self.keep_anchor()

    def _features(self, images: Tensor) -> Tensor:
        """(B, C, H / patch, W / patch)."""
        tokens, kept = self.network.embeddings(normalised(images)), []
        for index, block in enumerate(self.network.encoder.layer[: max(self.feature_blocks) + 1]):
            tokens = block(tokens)
            if index in self.feature_blocks:
                kept.append(functional.layer_norm(tokens[:, 1:], tokens.shape[-1:]))
        return torch.cat(kept, 2).unflatten(1, (images.shape[1] // self.multiple, -1)).permute(0, 3, 1, 2)

    def _build_head(self, embeddings: Tensor) -> None:
        self.register_buffer("embeddings", embeddings)
        feature_size = self.network.config.hidden_size * len(self.feature_blocks)
        self.head = CompactHead(
            feature_size,
            embeddings.shape[1],
            self.architecture.width,
            self.multiple,
            self.architecture.dropout,
        )
        self.anchor = copy.deepcopy(self.head).requires_grad_(False)

    @torch.no_grad()
    def _embed(self, phrases: list[str]) -> Tensor:
        """(phrases, text size) unit vectors: the mean over each phrase's tokens."""
        source = self.architecture.text_encoder
        tokens = from_pretrained(transformers.BertTokenizer, source)(
            phrases, padding=True, return_tensors="pt"
        )
        states = load_network(transformers.BertModel, source)(**tokens).last_hidden_state
        return functional.normalize((states * tokens["attention_mask"].unsqueeze(2)).sum(1))

    def _load_network(self, source: str) -> Any:
        return load_network(transformers.Dinov2Model, source, attn_implementation=ATTENTION)

    def _blocks(self) -> tuple[str, int]:
        return r"encoder\.layer", self.network.config.num_hidden_layers

    def _unused(self, parameter: str) -> bool:
        return parameter.startswith(("layernorm.", "embeddings.mask_token"))

    def _write_weights(self, folder: Path) -> None:
        super()._write_weights(folder)
        own = {k: v.contiguous() for k, v in self.state_dict().items() if not k.startswith("network.")}
        save_file(own, folder / HEAD_FILE)


def _phrases(record: ModelRecord) -> list[str]:
    return sorted({*phrase_classes(record.prompts), *record.negatives})


@torch.no_grad()
def _aim_phrases(
    head: CompactHead, embeddings: Tensor, record: ModelRecord, learnt: dict[str, Tensor]
) -> None:
    """Fit the text projection so that `learnt` phrases keep their queries and new ones join their class.

    MiniLM puts "tomato leaf" nearer to "tomato" than to "foliage", and a short run cannot unlearn that.
    """
    aims: dict[str, Tensor] = {}
    for name, group in (*record.prompts.items(), ("", record.negatives)):
        known = [learnt[phrase] for phrase in group if phrase in learnt]
        fresh = torch.from_numpy(stream("query", name).normal(0, 0.35, QUERY_SIZE)).float()
        shared = torch.stack(known).mean(0) if known else fresh
        aims |= {phrase: learnt.get(phrase, shared) for phrase in group}
    queries = torch.stack([aims[phrase] for phrase in _phrases(record)]).double()
    head.text_projection.weight.copy_((torch.linalg.pinv(embeddings.double()) @ queries).T / TEXT_GAIN)
