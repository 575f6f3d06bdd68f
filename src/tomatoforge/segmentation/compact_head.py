"""The compact model's head. Pretrained features decide the class, and pixels only the edge."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from tomatoforge.segmentation.instances import FIELD_COUNT, LOG_RADIUS, RIPENESS
from tomatoforge.segmentation.segmenter import Maps

QUERY_SIZE = 64

# Slows the text projection's learning, so that a class's phrases stay together.
TEXT_GAIN = 0.05


class CompactHead(nn.Module):
    """Works on cells half a patch wide: a patch's token knows roughly where in it things lie."""

    def __init__(self, feature_size: int, text_size: int, width: int, patch: int, dropout: float) -> None:
        super().__init__()
        self.cell = patch // 2
        self.mix = nn.Sequential(nn.Dropout2d(dropout), nn.Conv2d(feature_size, width, 1), _Block(width, 1))
        self.organs = _to_cells(width, QUERY_SIZE + 1)
        # Finding a fruit's centre needs a wider view than naming its class does.
        self.fruit = nn.Sequential(_Block(width, 2), _Block(width, 1), _to_cells(width, FIELD_COUNT))
        self.ripeness_by_colour = nn.Conv2d(3, RIPENESS.stop - RIPENESS.start, 1, bias=False)
        self.text_projection = nn.Linear(text_size, QUERY_SIZE, bias=False)
        self.edges = EdgeUpsampler(self.cell)
        with torch.no_grad():
            self.ripeness_by_colour.weight.zero_()

    def queries(self, embeddings: Tensor) -> Tensor:
        """(N, text size) phrase embeddings to (N, QUERY_SIZE)."""
        return self.text_projection(embeddings) * TEXT_GAIN

    def forward(self, features: Tensor, images: Tensor, embeddings: Tensor) -> Maps:
        """(B, C, h, w) patch features, (B, H, W, 3) uint8 images and (groups, text size) embeddings."""
        mixed = self.mix(features)
        organs, fields = self.organs(mixed).float(), self.fruit(mixed).float()
        with torch.autocast(features.device.type, enabled=False):
            # In the logarithm, a change of light is the same step for every surface.
            colour = torch.log(images.permute(0, 3, 1, 2).float() / 255 + 0.05)
            cell_colour = functional.avg_pool2d(colour, self.cell)
            logits = torch.einsum("gq,bqhw->bghw", self.queries(embeddings), organs[:, :QUERY_SIZE]) - 2
            chroma = 10 * (cell_colour - cell_colour.mean(1, keepdim=True))
            channels = [
                logits,
                fields[:, :LOG_RADIUS],
                fields[:, LOG_RADIUS : LOG_RADIUS + 1] + math.log(20),
                fields[:, RIPENESS] + self.ripeness_by_colour(chroma),
            ]
            maps = self.edges(torch.cat(channels, 1), organs[:, QUERY_SIZE:], colour, cell_colour)
        return Maps(*maps.split([len(embeddings), FIELD_COUNT], 1))


class EdgeUpsampler(nn.Module):
    """Each pixel is a weighted mean of the 3×3 cells around it, favouring near cells of like colour.

    The weights see only differences of colour, and a mean cannot leave the range of its cells. So the
    renderer's colours can move an edge by a cell, but can never pick a class.
    """

    def __init__(self, cell: int) -> None:
        super().__init__()
        self.cell = cell
        # Brightness, then two opponent colours, which tell organs apart better than shading does.
        self.metric = nn.Parameter(torch.tensor([[0.1, 0.1, 0.1], [1.0, -1.0, 0.0], [0.25, 0.25, -0.5]]))
        self.log_tightness = nn.Parameter(torch.zeros(()))
        inside, around = (torch.arange(cell) + 0.5) / cell - 0.5, torch.arange(-1.0, 2.0)
        distance = torch.cdist(torch.cartesian_prod(around, around), torch.cartesian_prod(inside, inside))
        self.squared_distance: Tensor
        self.register_buffer("squared_distance", distance.square(), persistent=False)

    def forward(self, values: Tensor, trust: Tensor, colour: Tensor, cell_colour: Tensor) -> Tensor:
        """(B, C, h, w) `values` at the size of (B, 3, H, W) `colour`; `trust` scales the colour's say."""
        batch, channels, rows, columns = values.shape
        cell = self.cell
        pixels = colour.reshape(batch, 3, rows, cell, columns, cell).permute(0, 2, 4, 1, 3, 5)
        cells = self.metric @ _neighbours(cell_colour)  # (N, 3, 9)
        gain = 60 * torch.sigmoid(trust.reshape(-1, 1, 1))
        # −|pixel − cell|², less the pixel's own term, which the softmax ignores.
        own = -gain * cells.square().sum(1).unsqueeze(2)
        likeness = torch.baddbmm(own, 2 * gain * (cells.mT @ self.metric), pixels.reshape(-1, 3, cell * cell))
        weights = torch.softmax(likeness - 2 * self.log_tightness.exp() * self.squared_distance, 1)
        fine = (_neighbours(values) @ weights).view(batch, rows, columns, channels, cell, cell)
        return fine.permute(0, 3, 1, 4, 2, 5).reshape(batch, channels, rows * cell, columns * cell)


def _neighbours(grid: Tensor) -> Tensor:
    """(B, C, h, w) to (B × h × w, C, 9)."""
    padded = functional.pad(grid, (1, 1, 1, 1), mode="replicate")
    return functional.unfold(padded, 3).mT.reshape(-1, grid.shape[1], 9)


class _Block(nn.Module):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation)

    def forward(self, grid: Tensor) -> Tensor:
        return grid + self.convolution(functional.gelu(grid))


def _to_cells(width: int, channels: int) -> nn.Sequential:
    half = width // 2
    return nn.Sequential(
        nn.GELU(),
        nn.Conv2d(width, 4 * half, 1),
        nn.PixelShuffle(2),
        _Block(half, 1),
        nn.Conv2d(half, channels, 1),
    )
