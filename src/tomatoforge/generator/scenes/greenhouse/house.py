"""The building and its floor. Glazing is light, not geometry, so only the frame is built."""

from dataclasses import dataclass

import numpy as np

from tomatoforge.generator.scenes.finishes import finish, mottle
from tomatoforge.generator.scenes.rows import Planting
from tomatoforge.generator.scenes.shapes import Finish, bars, box, evenly, grid, pipe, sheet
from tomatoforge.lsystem.mesh import Mesh

_FLOORS = (
    ("cloth", ("white", "white", "black", "grey", "sand", "green")),
    ("film", ("white", "black")),
    ("concrete", ("grey", "cream", "sand")),
    ("soil", ("earth", "sand", "straw")),
)


@dataclass(frozen=True)
class Footprint:
    half_length: float
    half_width: float
    eaves: float
    post_lines: tuple[float, ...]  # Y of the walls, and of the rows that posts stand in

    @classmethod
    def around(cls, planting: Planting, eaves: float) -> "Footprint":
        half_width = planting.row_lines[-1] + planting.row_spacing
        inner = planting.row_lines[3:-1:4]
        return cls(planting.half_length + 2.0, half_width, eaves, (-half_width, *inner, half_width))


def floor(house: Footprint, random: np.random.Generator) -> list[Mesh]:
    kind, colours = _FLOORS[random.choice(len(_FLOORS), p=(0.45, 0.15, 0.15, 0.25))]
    step = max(0.25, np.sqrt(house.half_length * house.half_width) / 100)
    x, y = (
        evenly(-house.half_length, house.half_length, step),
        evenly(-house.half_width, house.half_width, step),
    )
    shape = len(x), len(y)
    stains = np.clip(0.5 * mottle(random, shape, 2) + 0.3 * mottle(random, shape, 0.5), 0, 1.2)[..., None]
    shade = 1 - stains * random.uniform(0.1, 0.5) * np.array([0.8, 0.9, 1.1])
    inside = sheet(
        grid(x[:, None], y, 0.003 * mottle(random, shape, 0.7)), finish(random, kind, *colours), shade
    )
    reach = np.array([-1.0, 1.0]) * (house.half_length + house.half_width + 150)
    outside = sheet(
        grid(reach[:, None], reach, -0.02), finish(random, "soil", "earth", "sand", "grey", tile=2)
    )
    return [inside, outside]


def glasshouse(house: Footprint, random: np.random.Generator) -> list[Mesh]:
    """A Venlo house: posts, lattice girders across it, and narrow gabled roofs."""
    steel, aluminium = finish(random, "paint", "white", "zinc"), finish(random, "metal", "zinc")
    length, width, eaves = house.half_length, house.half_width, house.eaves
    bays, panes = evenly(-length, length, 4.5)[:, None], evenly(-length, length, 1.1)[:, None]
    folds = np.linspace(-width, width, 2 * max(round(width / 1.8), 1) + 1)
    roof = eaves + 0.8 * (np.arange(len(folds)) % 2)
    lattice = evenly(-width, width, 0.45)
    zigzag = grid(bays, lattice, eaves - 0.1 - 0.4 * (np.arange(len(lattice)) % 2))
    roof_bars = grid(panes, folds, roof)
    walls, gables, rails = np.array([-width, width]), np.array([[-length], [length]]), evenly(0.4, eaves, 1.6)
    posts = grid(bays, house.post_lines, 0)
    return [
        box(posts - (0.03, 0.05, 0), posts + (0.03, 0.05, eaves), steel),
        bars(zigzag[:, :-1], zigzag[:, 1:], 0.012, steel, 4),
        bars(
            grid(bays, -width, eaves - np.array([0.1, 0.5])),
            grid(bays, width, eaves - np.array([0.1, 0.5])),
            0.025,
            steel,
            4,
        ),
        bars(grid(-length, folds, roof), grid(length, folds, roof), 0.05, aluminium, 4),
        bars(roof_bars[:, :-1], roof_bars[:, 1:], 0.016, aluminium, 4),
        bars(grid(panes, walls, 0), grid(panes, walls, eaves), 0.018, aluminium, 4),
        bars(grid(gables, lattice[::2], 0), grid(gables, lattice[::2], eaves), 0.018, aluminium, 4),
        bars(grid(-length, walls[:, None], rails), grid(length, walls[:, None], rails), 0.025, steel, 4),
        _walls(house, random.uniform(0.3, 0.7), finish(random, "concrete", "grey", "white", tile=1)),
    ]


def tunnel(house: Footprint, random: np.random.Generator) -> list[Mesh]:
    """Spans of hoops on legs, tied by purlins, with film or netting up the sides."""
    steel = finish(random, "metal", "zinc")
    length, eaves = house.half_length, house.eaves
    hoops, lines = evenly(-length, length, random.uniform(0.8, 2.2))[:, None], np.array(house.post_lines)
    around = np.linspace(0, np.pi, 13)
    y = lines[:-1, None] + np.diff(lines)[:, None] * (1 - np.cos(around)) / 2
    z = eaves + np.diff(lines)[:, None] * 0.25 * np.sin(around)
    side = finish(random, random.choice(["curtain", "net"]), "white", "white", "cream", "green", tile=1.2)
    return [
        pipe(grid(hoops[..., None], y, z), 0.022, steel, 6),
        bars(grid(hoops, lines, 0), grid(hoops, lines, eaves), 0.025, steel, 8),
        bars(grid(hoops, lines[0], eaves), grid(hoops, lines[-1], eaves), 0.014, steel),
        bars(grid(-length, y[:, ::3], z[:, ::3]), grid(length, y[:, ::3], z[:, ::3]), 0.016, steel),
        _walls(house, random.uniform(0.6, 2.4), side),
    ]


def _walls(house: Footprint, height: float, covering: Finish) -> Mesh:
    corners = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1), (-1, -1)]) * (house.half_length, house.half_width)
    ends = np.stack([corners[:-1], corners[1:]], axis=1)
    return sheet(grid(ends[..., :1], ends[..., 1:], np.array([0, height])), covering)
