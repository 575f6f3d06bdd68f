"""Planting: a pool of specimens, set out in stretches that repeat along parallel rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat, model_validator

from tomatoforge.core.settings import Range, Settings, Weights, span
from tomatoforge.generator.light import Lighting
from tomatoforge.generator.scene import Aisle, Assembly, Member, Placement, Pose, Scene
from tomatoforge.lsystem.mesh import Mesh
from tomatoforge.lsystem.plant import Detail, Plant

MOST_PLANTS, MOST_ROWS = 20_000, 500
_LOWERED = 0.5  # metres from base to head along the row, beyond which a plant must lie along it
_CLOSE_WITHIN, _NEAR_WITHIN = 0.7, 2.6  # metres from the cameras' aisle


class PatternWeights(Weights):
    single: NonNegativeFloat = 1.0
    """One line of plants."""
    staggered: NonNegativeFloat = 2.0
    """Two lines, with the plants alternating."""
    paired: NonNegativeFloat = 1.0
    """Two lines, with the plants side by side."""


class RowSettings(Settings):
    count: int = Field(5, ge=1, le=MOST_ROWS)
    """Number of rows."""
    plants_per_row: int = Field(48, ge=1)
    """At most 20,000 plants in all."""
    row_spacing: Annotated[Range, span(0.8, 10)] = (1.4, 1.9)
    """Metres between the rows' centre lines."""
    plant_spacing: Annotated[Range, span(0.1, 5)] = (0.18, 0.36)
    """Metres of row to each plant, counting both lines."""
    pattern: PatternWeights = PatternWeights()
    """How often each planting pattern is used."""
    bearing: Annotated[Range, span(-360, 360)] = (0.0, 360.0)
    """Degrees east of north in which the rows, and so +X, run."""

    @model_validator(mode="after")
    def _is_within_the_limit(self) -> Self:
        if self.count * self.plants_per_row > MOST_PLANTS:
            raise ValueError(
                f"{self.count * self.plants_per_row} plants are more than the limit of {MOST_PLANTS}"
            )
        return self


@dataclass(frozen=True)
class Stretch:
    members: tuple[Member, ...]  # around the origin
    length: float


@dataclass(frozen=True, eq=False)
class Planting:
    assemblies: tuple[Assembly, ...]
    placements: tuple[Placement, ...]
    row_lines: tuple[float, ...]
    row_spacing: float
    half_length: float  # of a row, with the bases of lowered plants
    line_offset: float  # of each line of plants from its row's centre
    aisle: Aisle

    def scene(self, specimens: tuple[Plant, ...], surroundings: Mesh, lighting: Lighting, time: str) -> Scene:
        return Scene(
            specimens=specimens,
            assemblies=(*self.assemblies, Assembly(props=surroundings)),
            placements=(*self.placements, Placement(len(self.assemblies))),
            lighting=lighting,
            aisle=self.aisle,
            row_lines=self.row_lines,
            time=time,
        )


def plant_rows(
    settings: RowSettings,
    specimens: Sequence[Plant],
    base_height: float,
    fittings: Callable[[Stretch], Mesh | None],
    viewpoints: NDArray[np.float64],
    random: np.random.Generator,
) -> Planting:
    """Centre the rows on the origin. `fittings` makes the props of a stretch.

    Plants are finest near the aisle that cameras visit, or near the (N, 3) `viewpoints` if there are any.
    """
    row_spacing, spacing = random.uniform(*settings.row_spacing), random.uniform(*settings.plant_spacing)
    pattern = settings.pattern.draw(random)
    offset = 0.0 if pattern == "single" else random.uniform(0.08, 0.16)
    row_lines = (np.arange(settings.count) - (settings.count - 1) / 2) * row_spacing
    whole, rest = divmod(settings.plants_per_row, len(specimens))
    counts = [len(specimens)] * whole + [rest] * (rest > 0)
    stretches = {
        n: _stretch(specimens[:n], pattern, spacing, offset, base_height, random) for n in sorted(set(counts))
    }
    props = {n: fittings(stretch) for n, stretch in stretches.items()}
    ends = (np.cumsum([0, *counts]) - settings.plants_per_row / 2) * spacing

    top = base_height + max(float(specimen.organs.centre[:, 2].max()) for specimen in specimens)
    visited = (len(counts) - 1) // 2
    # Most aisles lie between rows, but those along the walls show other backgrounds.
    gap = random.integers(1, settings.count) if settings.count > 1 and random.random() < 0.75 else 0
    x, y = ends[visited : visited + 2], row_lines[gap] - (row_spacing, 0)
    if len(viewpoints):
        x, y = np.column_stack([viewpoints.min(axis=0) - 1, viewpoints.max(axis=0) + 1])[:2]
    aisle = Aisle((x[0], x[1]), (y[0], y[1]), (base_height, top))

    assemblies: dict[tuple[int, Detail], int] = {}
    placements = []
    for row, line in enumerate(row_lines.tolist()):
        for count, start, end in zip(counts, ends[:-1].tolist(), ends[1:].tolist(), strict=True):
            away = np.hypot(max(x[0] - end, start - x[1], 0), max(y[0] - line, line - y[1], 0))
            detail: Detail = "close" if away < _CLOSE_WITHIN else "near" if away < _NEAR_WITHIN else "far"
            assembly = assemblies.setdefault((count, detail), len(assemblies))
            pose = Pose(((start + end) / 2, line, 0.0), np.pi * int(random.integers(2)))
            placements.append(Placement(assembly, pose, row))
    return Planting(
        assemblies=tuple(Assembly(stretches[n].members, props[n], detail) for n, detail in assemblies),
        placements=tuple(placements),
        row_lines=tuple(row_lines.tolist()),
        row_spacing=row_spacing,
        half_length=float(ends[-1]) + max(map(_travel, specimens)) + 0.2,
        line_offset=offset,
        aisle=aisle,
    )


def _stretch(
    specimens: Sequence[Plant],
    pattern: str,
    spacing: float,
    offset: float,
    height: float,
    random: np.random.Generator,
) -> Stretch:
    """Heads are evenly spaced, as on a wire. Two lines are lowered in opposite directions."""
    members = []
    for number, specimen in enumerate(specimens):
        slot = number // 2 * 2 + 0.5 if pattern == "paired" else number
        x = (slot - (len(specimens) - 1) / 2 + random.uniform(-0.15, 0.15)) * spacing
        side = 1 if pattern == "single" else (-1) ** number
        travel, turn = _travel(specimen), random.uniform(0, 2 * np.pi)
        if travel:
            turn = np.pi * (side < 0) + random.uniform(-0.04, 0.04) / travel
        members.append(Member(number, Pose((x - side * travel, side * offset, height), turn)))
    return Stretch(tuple(members), len(specimens) * spacing)


def _travel(specimen: Plant) -> float:
    """How far along the row a lowered plant's head is from its base; 0 for any other plant."""
    travel = float(np.mean([stem[-1, 0] for stem in specimen.stems])) if specimen.stems else 0.0
    return travel if travel > _LOWERED else 0.0
