"""The loss: one sigmoid for each phrase, and votes and ripeness for single fruit."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from tomatoforge.segmentation.instances import LOG_RADIUS, RIPENESS
from tomatoforge.segmentation.segmenter import Maps
from tomatoforge.training.samples import UNKNOWN
from tomatoforge.training.settings import LossSettings

NOTHING = -1  # the class value of a negative phrase


def losses(
    maps: Maps, batch: Mapping[str, Tensor], values: Sequence[int], settings: LossSettings
) -> dict[str, Tensor]:
    """The weighted parts of the loss. `values` gives the class that each map should show."""
    parts = _mask_losses(maps.logits, batch, torch.tensor(values, device=maps.logits.device), settings)
    if maps.fruit is not None and "votes" in batch:
        parts |= _fruit_losses(maps.fruit, batch, settings)
    return parts


def _mask_losses(
    logits: Tensor, batch: Mapping[str, Tensor], values: Tensor, settings: LossSettings
) -> dict[str, Tensor]:
    semantic = batch["semantic"].unsqueeze(1)
    supervised = batch["supervised"][:, values] | (values == NOTHING)
    known = (supervised[..., None, None] & (semantic != UNKNOWN)).float()
    truth = (semantic == values.view(-1, 1, 1)).float() * known
    probability = logits.sigmoid() * known
    weight = known * (1 - settings.focal_alpha) + truth * (2 * settings.focal_alpha - 1)
    pixel = functional.binary_cross_entropy_with_logits(logits, truth, reduction="none") * weight
    if settings.focal_gamma:
        pixel = pixel * (probability - truth).abs().clamp(min=1e-6) ** settings.focal_gamma
    # Dice is pooled over the batch, as IoU is over a dataset. Empty masks learn from the pixel loss.
    over = (0, 2, 3)
    areas = truth.sum(over)
    dice = 1 - 2 * (probability * truth).sum(over) / (probability.sum(over) + areas + 1)
    present = areas > 0
    return {
        "pixel": settings.pixel * pixel.sum() / known.sum().clamp(min=1),
        "dice": settings.dice * (dice * present).sum() / present.sum().clamp(min=1),
    }


def _fruit_losses(fields: Tensor, batch: Mapping[str, Tensor], settings: LossSettings) -> dict[str, Tensor]:
    at_fruit = batch["vote_weight"].nonzero(as_tuple=True)
    found, weight = fields.permute(0, 2, 3, 1)[at_fruit], batch["vote_weight"][at_fruit]
    miss = functional.smooth_l1_loss(
        found[:, : LOG_RADIUS + 1], batch["votes"][at_fruit], reduction="none", beta=0.1
    )
    stages = batch["ripeness"][at_fruit].long()
    wrong = functional.cross_entropy(found[:, RIPENESS], stages, ignore_index=UNKNOWN, reduction="none")
    total = weight.sum().clamp(min=100)  # a sliver of fruit must not steer a whole step
    return {
        "single fruit": settings.single_fruit * (miss.mean(1) * weight).sum() / total,
        "ripeness": settings.ripeness * (wrong * weight).sum() / total,
    }
