"""What lies and hangs about in a working greenhouse, including things that look like fruit."""

import numpy as np

from tomatoforge.generator.scene import Aisle
from tomatoforge.generator.scenes.finishes import BRIGHT, finish, mottle
from tomatoforge.generator.scenes.greenhouse.hands import hand
from tomatoforge.generator.scenes.shapes import bars, box, evenly, grid, lathe, moved, pipe, sheet
from tomatoforge.lsystem.mesh import Mesh, join


def clutter(aisle: Aisle, amount: float, random: np.random.Generator) -> list[Mesh]:
    """Only around the aisle that cameras visit. An `amount` of 1 is an ordinary day."""
    x = aisle.x[0] - 1, aisle.x[1] + 1
    base, top = aisle.canopy
    per_metre = amount * min(x[1] - x[0], 20)
    meshes = _litter(x, (aisle.y[0] - 1, aisle.y[1] + 1), random.poisson(25 * per_metre), random)
    for _ in range(random.poisson(0.5 * per_metre)):
        place = np.array([random.uniform(*x), random.uniform(aisle.y[0] + 0.35, aisle.y[1] - 0.35), 0])
        thing = (_crate, _bucket, _hose)[random.integers(3)](random)
        meshes.append(moved(thing, place, (0, 0, random.uniform(0, np.pi))))
    for _ in range(random.poisson(3 * per_metre)):
        y = random.choice(aisle.y) + random.uniform(-0.3, 0.3)
        place = np.array([random.uniform(*x), y, base + (top - base) * random.uniform(0, 0.8)])
        thing = (_ball, _knob, _tag, _bag, _tie)[random.integers(5)](random)
        meshes.append(moved(thing, place, (*random.normal(0, 0.3, 2), random.uniform(0, 2 * np.pi))))
        meshes.append(bars(place, place + (0, 0, 0.4), 0.0008, finish(random, "fibre", "white", "black"), 3))
    for _ in range(random.poisson(0.45 * per_metre)):
        side = random.integers(2)
        y = aisle.y[side] + (1 - 2 * side) * random.uniform(0.2, 0.35)
        place = np.array([random.uniform(*x), y, base + (top - base) * random.uniform(0.05, 0.4)])
        angles = (
            random.uniform(0, 2 * np.pi),
            random.normal(0, 0.4),
            (side - 0.5) * np.pi + random.normal(0, 0.7),
        )
        meshes.append(moved(hand(random), place, angles))
    for line in aisle.y:
        if random.random() < 0.17 * amount:
            meshes.append(_sheet_along_row(x, line, base, top, random))
    return meshes


def _litter(
    x: tuple[float, float], y: tuple[float, float], count: int, random: np.random.Generator
) -> list[Mesh]:
    """Dead, curled scraps of leaf."""
    if not count:
        return []
    along, across = np.linspace(-1, 1, 5)[:, None], np.linspace(-1, 1, 3)
    size, turn = random.uniform(0.008, 0.045, (count, 1, 1)), random.uniform(0, 2 * np.pi, (count, 1, 1))
    outline = size * (along + 0.4j * across * (1.05 - along**2)) * np.exp(1j * turn)
    height = 0.008 + size * random.uniform(0, 0.5, (count, 5, 3))
    points = grid(
        outline.real + random.uniform(*x, size.shape), outline.imag + random.uniform(*y, size.shape), height
    )
    return [
        sheet(
            points,
            finish(random, "soil", "straw", "sand", tile=0.1),
            random.uniform(0.2, 1, (count, 1, 1, 1)),
        )
    ]


def _crate(random: np.random.Generator) -> Mesh:
    plastic = finish(random, "plastic", *BRIGHT)
    slats, ends = np.arange(0.02, random.uniform(0.12, 0.3), 0.045)[:, None], np.array([-1, 1])
    posts = grid(np.linspace(-0.25, 0.25, 6)[:, None], 0.17 * ends, 0)
    return join(
        [
            box((-0.25, -0.17, 0.005), (0.25, 0.17, 0.02), plastic),
            box(
                grid(-0.25, 0.17 * ends - 0.004, slats),
                grid(0.25, 0.17 * ends + 0.004, slats + 0.03),
                plastic,
            ),
            box(
                grid(0.25 * ends - 0.004, -0.17, slats),
                grid(0.25 * ends + 0.004, 0.17, slats + 0.03),
                plastic,
            ),
            box(posts - (0.01, 0.008, 0), posts + (0.01, 0.008, slats.max() + 0.032), plastic),
        ]
    )


def _bucket(random: np.random.Generator) -> Mesh:
    outline = [(0, 0.02), (0.1, 0.02), (0.135, 0.26), (0.145, 0.26), (0.14, 0.24), (0.105, 0)]
    return lathe(np.multiply(outline, random.uniform(0.6, 1.2)), finish(random, "plastic", *BRIGHT), 24)


def _hose(random: np.random.Generator) -> Mesh:
    around = np.linspace(0, 8 * np.pi, 80)
    radius = 0.2 + 0.02 * mottle(random, around.shape, 4)
    coil = grid(radius * np.cos(around), radius * np.sin(around), 0.012 + 0.002 * around)
    return pipe(coil, 0.009, finish(random, "plastic", "green", "yellow", "blue", "black"))


def _ball(random: np.random.Generator) -> Mesh:
    """A float or a lure, with the rib where its halves join."""
    down = np.sort(np.append(np.linspace(0, np.pi, 14), np.pi / 2 + np.array([-0.07, -0.05, 0.05, 0.07])))
    radius = random.uniform(0.012, 0.04) * (1 + 0.12 * (np.abs(down - np.pi / 2) < 0.06))
    paint = finish(random, random.choice(["paint", "concrete", "cloth"]), *BRIGHT, tile=0.12)
    return lathe(np.column_stack([radius * np.sin(down), radius * np.cos(down)]), paint, 20)


def _knob(random: np.random.Generator) -> Mesh:
    """A cap, a valve or a feeder: rounded, with steps."""
    radii = np.repeat(random.uniform(0.4, 1, 3), 4) * np.tile([0.85, 1, 1, 0.85], 3)
    heights = -(np.arange(12) // 4 + np.tile([0.02, 0.15, 0.85, 0.98], 3)) * random.uniform(0.3, 1)
    outline = np.vstack([(0, 0), np.column_stack([radii, heights]), (0, heights[-1])])
    return lathe(outline * random.uniform(0.012, 0.035), finish(random, "plastic", *BRIGHT, tile=0.2))


def _tag(random: np.random.Generator) -> Mesh:
    """A sticky trap or a label."""
    width, height = random.uniform(0.015, 0.06), random.uniform(0.05, 0.22)
    return box(
        (-width, 0, -height),
        (width, 0.001, 0),
        finish(random, "plastic", "yellow", "yellow", "blue", "white", "red", tile=0.2),
    )


def _bag(random: np.random.Generator) -> Mesh:
    """A crumpled sachet or rag."""
    down, around = np.linspace(0.02, np.pi - 0.02, 12)[:, None], np.linspace(0, 2 * np.pi, 17)
    radius = random.uniform(0.02, 0.05) * (1 + 0.16 * mottle(random, (12, 16), 0.7)[:, np.arange(17) % 16])
    points = radius[..., None] * grid(
        np.sin(down) * np.cos(around), 0.6 * np.sin(down) * np.sin(around), np.cos(down)
    )
    return sheet(points, finish(random, random.choice(["film", "cloth"]), *BRIGHT, tile=0.15))


def _tie(random: np.random.Generator) -> Mesh:
    """A length of marking tape."""
    down = np.linspace(0, random.uniform(0.08, 0.3), 12)[:, None]
    sway, twist = 0.012 * mottle(random, (12, 1), 1.5), np.exp(12j * down) * np.array([-0.01, 0.01])
    return sheet(grid(sway + twist.real, twist.imag, -down), finish(random, "film", *BRIGHT, tile=0.2))


def _sheet_along_row(
    x: tuple[float, float], line: float, base: float, top: float, random: np.random.Generator
) -> Mesh:
    """Film or netting hung behind the stems against draughts or pests."""
    along, up = evenly(*x, max(0.04, (x[1] - x[0]) / 300))[:, None], np.linspace(0, 1, 20)
    height = (top - base) * random.uniform(0.25, 0.6) * (1 - 0.08 * np.abs(np.sin(2.5 * along)))
    folds = 0.012 * mottle(random, (len(along), len(up)), (1.3, 4))
    covering = finish(
        random,
        random.choice(["curtain", "curtain", "net"]),
        "white",
        "white",
        "cream",
        "zinc",
        "lime",
        "blue",
        "black",
    )
    return sheet(grid(along, line + folds, base + height * up), covering)
