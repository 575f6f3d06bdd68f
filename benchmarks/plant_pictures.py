"""Render the pictures of docs/plants.md.

python benchmarks/plant_pictures.py docs/images
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from tomatoforge.core.classes import FLOWER, LEAF
from tomatoforge.core.pictures import tile
from tomatoforge.generator.portrait import portrait
from tomatoforge.lsystem import grow_plant

QUALITY = "standard"


def captioned(picture, caption):
    image = Image.fromarray(picture)
    ImageDraw.Draw(image).text(
        (6, 4), caption, fill="black", font_size=15, stroke_width=2, stroke_fill="white"
    )
    return np.asarray(image)


def close_up(plant, target, distance, turn=40, elevation=15):
    """From outside the plant, `turn` degrees round from the side on which the target lies."""
    stem = plant.stems[0][:, :3]
    x, y, _ = target - stem[np.linalg.norm(stem - target, axis=1).argmin()]
    view = {"azimuth": np.degrees(np.arctan2(y, x)) + turn, "elevation": elevation}
    return portrait(plant, (300, 360), target=tuple(target), distance=distance, quality=QUALITY, **view)


def ripening_truss(plant):
    organs = plant.organs
    fruit = ~np.isnan(organs.ripeness)
    trusses = [fruit & (organs.truss == truss) for truss in np.unique(organs.truss[fruit])]
    return organs.centre[min(trusses, key=lambda rows: abs(organs.ripeness[rows].mean() - 0.7))]


def growth():
    for days, width in ((14, 170), (27, 170), (42, 170), (60, 170), (76, 170), (108, 362)):
        plant = grow_plant("cherry", days=days, seed=1)
        caption = f"day {days}, {plant.traits['height_m']:.2f} m\n{plant.stage}"
        yield captioned(portrait(plant, (width, 520), quality=QUALITY), caption)


def cultivars():
    for name, seed in (
        ("cherry", 5),
        ("plum", 4),
        ("truss", 8),
        ("beefsteak", 1),
        ("yellow", 1),
        ("dark", 6),
    ):
        plant = grow_plant(name, days=110, seed=seed)
        centres = ripening_truss(plant)
        distance = 0.22 + 0.9 * np.ptp(centres, axis=0).max()
        yield captioned(close_up(plant, centres.mean(axis=0), distance), name)
    for name, days, caption in (("dwarf", 90, "dwarf"), ("yellow", 70, "yellow, on two stems")):
        plant = grow_plant(name, days=days, seed=2)
        yield captioned(portrait(plant, (300, 360), elevation=12, quality=QUALITY), caption)


def organs():
    plant, young = grow_plant("cherry", days=110, seed=5), grow_plant("cherry", days=45, seed=1)
    flowers = plant.organs.centre[plant.organs.kind == FLOWER]
    yield captioned(close_up(plant, flowers[:3].mean(axis=0), 0.11, turn=10, elevation=-10), "flowers")
    yield captioned(close_up(plant, ripening_truss(plant)[1], 0.13, 80, 40), "calyx and pedicel")
    leaf = young.organs.centre[young.organs.kind == LEAF][9]
    yield captioned(close_up(young, leaf, 0.3, turn=0, elevation=35), "leaflets")
    stem = plant.stems[0][:, :3]
    yield captioned(close_up(plant, stem[len(stem) * 2 // 5] - (0, 0.001, 0), 0.2, turn=0), "nodes and stubs")


def main(folder):
    kinds = list(cultivars())
    sheets = {
        "growth": np.hstack(list(growth())),
        "cultivars": tile([kinds[:4], kinds[4:]]),
        "organs": tile([list(organs())]),
    }
    for name, sheet in sheets.items():
        Image.fromarray(sheet).save(folder / f"plants-{name}.jpg", quality=85, optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
