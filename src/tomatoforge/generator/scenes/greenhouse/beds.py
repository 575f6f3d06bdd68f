"""What the plants stand in, and the pipes and wires that run along each row."""

import numpy as np

from tomatoforge.generator.scenes.finishes import finish, mottle
from tomatoforge.generator.scenes.rows import Planting, Stretch
from tomatoforge.generator.scenes.shapes import bars, box, copies, evenly, grid, lathe, pipe, sheet
from tomatoforge.lsystem.mesh import Mesh, join

_SLAB, _CUBE, _RIDGE, _POT = 0.075, 0.065, 0.1, 0.24  # heights in metres
_RAIL_RADIUS, _RAIL_GAUGE = 0.0255, 0.55


def base_height(bed: str, gutter_height: float) -> float:
    """Where a plant's stem starts."""
    return {"gutter": gutter_height + _SLAB + _CUBE, "pots": _POT - 0.03}.get(bed, _RIDGE - 0.03)


def containers(bed: str, stretch: Stretch, random: np.random.Generator) -> list[Mesh]:
    """The cube or pot, and the dripper, of each plant in a stretch."""
    bases = np.array([member.pose.position for member in stretch.members])
    arc = np.linspace(0, 1, 8)
    hoses = bases[:, None] + grid(
        0.03 + 0.25 * arc, 0.02 * np.sin(5 * arc), 0.12 * np.sin(3.6 * arc + 0.5) - 0.04 * arc
    )
    meshes = [
        pipe(hoses, 0.0025, finish(random, "plastic", "black", "white"), 5),
        bars(
            bases + (0.025, 0, -0.02), hoses[:, 0], 0.005, finish(random, "plastic", "blue", "black", "red")
        ),
    ]
    if bed == "gutter":
        meshes += [
            box(bases - (0.05, 0.05, _CUBE), bases + (0.05, 0.05, -0.004), finish(random, "film", "white")),
            box(
                bases - (0.047, 0.047, 0.01),
                bases + (0.047, 0.047, 0),
                finish(random, "soil", "straw", "earth", tile=0.1),
            ),
        ]
    elif bed == "pots":
        outline = [(0.118, -0.01), (0.12, 0.03), (0.13, 0.03), (0.127, 0), (0.09, 0.03 - _POT)]
        pot = lathe(outline, finish(random, "plastic", "black", "terracotta", "white"))
        compost = lathe([(0, 0.003), (0.12, 0)], finish(random, "soil", "earth", tile=0.2))
        meshes.append(copies(join([pot, compost]), bases))
    return meshes


def row_fixtures(
    bed: str, planting: Planting, gutter_height: float, wire_height: float, random: np.random.Generator
) -> Mesh:
    """One row's bed, drip line, wires and heating rails, along the X axis."""
    length, half_width = planting.half_length, planting.line_offset + random.uniform(0.09, 0.13)
    wires = np.unique([-planting.line_offset, planting.line_offset])
    drip_height = base_height(bed, gutter_height) - (0.1 if bed == "gutter" else 0.03)
    meshes = [
        bars(
            grid(-length, wires, wire_height),
            grid(length, wires, wire_height),
            0.002,
            finish(random, "metal", "zinc"),
            4,
        ),
        bars(
            (-length, half_width, drip_height),
            (length, half_width, drip_height),
            0.009,
            finish(random, "plastic", "black", "white"),
        ),
    ]
    if bed == "gutter":
        meshes += _gutter(length, half_width, gutter_height, random)
    elif bed != "pots":
        covering = (
            ("film", "black", "white", "black") if bed == "mulch" else ("soil", "earth", "sand", "straw")
        )
        meshes.append(_mound(length, half_width + 0.25, 0, _RIDGE, covering, random))
    if random.random() < (0.75 if bed == "gutter" else 0.2):
        meshes += _rails(length, planting.row_spacing / 2, random)
    return join(meshes)


def _gutter(length: float, half_width: float, height: float, random: np.random.Generator) -> list[Mesh]:
    paint = finish(random, "paint", "white", "white", "zinc", "grey")
    sides = np.array([-1, 1]) * (half_width + 0.02)
    legs = evenly(-length, length, 1.8)[:, None]
    wrapping = ("foil", "zinc") if random.random() < 0.15 else ("film", "white", "white", "white", "black")
    return [
        box((-length, sides[0], max(height - 0.07, 0.01)), (length, sides[1], height), paint),
        box(grid(-length, sides - 0.006, height - 0.012), grid(length, sides + 0.006, height + 0.025), paint),
        bars(grid(legs, 1.3 * sides, 0), grid(legs, sides, height), 0.009, finish(random, "metal", "zinc")),
        _mound(length, half_width, height, _SLAB, wrapping, random),
    ]


def _mound(
    length: float,
    half_width: float,
    base: float,
    height: float,
    covering: tuple[str, ...],
    random: np.random.Generator,
) -> Mesh:
    """Slabs end to end, or a ridge: square-shouldered, lumpy, and pinched about once a metre."""
    x, around = evenly(-length, length, max(0.06, length / 400))[:, None], np.linspace(np.pi, 0, 11)
    lumps = 1 + 0.05 * mottle(random, (len(x), len(around)), (1.2, 0.7))
    pinch = 1 - 0.5 * np.cos(np.pi * x) ** 40 * (base > 0)
    y = half_width * np.sign(np.cos(around)) * np.abs(np.cos(around)) ** 0.5 * lumps
    z = base + height * np.abs(np.sin(around)) ** 0.4 * lumps * pinch
    return sheet(grid(x, y, z), finish(random, *covering), lumps[..., None] ** 2)


def _rails(length: float, middle: float, random: np.random.Generator) -> list[Mesh]:
    paint = finish(random, "paint", "white", "grey", "cream", "terracotta")
    lines, sleepers = middle + np.array([-0.5, 0.5]) * _RAIL_GAUGE, evenly(-length, length, 1.5)
    return [
        bars(grid(-length, lines, 0.11), grid(length, lines, 0.11), _RAIL_RADIUS, paint, 12),
        box(
            grid(sleepers - 0.02, lines[0] - 0.04, 0),
            grid(sleepers + 0.02, lines[1] + 0.04, 0.088),
            finish(random, "metal", "zinc"),
        ),
    ]
