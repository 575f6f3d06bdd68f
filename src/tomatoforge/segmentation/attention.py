"""Attention for bf16 on a CPU, where torch's fused kernel is no faster than in fp32."""

from typing import Any

import torch
import transformers
from torch import Tensor
from torch.nn import functional

ATTENTION = "tomatoforge"

_CACHED_SCORES = 2_000_000  # as many as stay in the processor's cache


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    scaling: float,
    dropout: float = 0,
    **_: Any,
) -> tuple[Tensor, None]:
    """(B, heads, N, D) inputs to (B, N, heads, D). It is not for causal attention."""
    scores = query.shape[2] * key.shape[2]
    plain = (
        attention_mask is None
        and not dropout
        and query.device.type == "cpu"
        and value.dtype == torch.bfloat16
    )
    if not plain or (
        query.requires_grad and scores > _CACHED_SCORES
    ):  # the backward pass would keep them all
        mixed = functional.scaled_dot_product_attention(
            query, key, value, attention_mask, dropout, scale=scaling
        )
        return mixed.transpose(1, 2), None
    # The softmax ignores what all keys share, and without it the scores lose less to rounding.
    key = key - key.mean(2, keepdim=True).detach()
    heads, rows = max(1, _CACHED_SCORES // 2 // scores), max(1, _CACHED_SCORES // key.shape[2])
    groups = zip(
        *(tensor.flatten(0, 1).split(heads) for tensor in (query * scaling, key, value)), strict=True
    )
    parts = [
        (torch.softmax(some @ k.mT, -1) @ v).flatten(0, 1) for q, k, v in groups for some in q.split(rows, 1)
    ]
    return torch.cat(parts).view(query.shape).transpose(1, 2), None


transformers.AttentionInterface.register(ATTENTION, _attend)
