"""From a cultivar to a plant: derive the string, lower the stem, draw it, and table its organs."""

from math import ceil

import numpy as np

from tomatoforge.core.classes import FLOWER, FRUIT, LEAF, STEM, TOMATO_CLASSES
from tomatoforge.lsystem.mesh import Mesh, join
from tomatoforge.lsystem.organs import OrganGroup, organ_table
from tomatoforge.lsystem.plant import Detail, Plant
from tomatoforge.lsystem.rewriting import Branch, Module
from tomatoforge.lsystem.surfaces import Array, norm
from tomatoforge.lsystem.tomato.cultivar import Cultivar
from tomatoforge.lsystem.tomato.development import Development
from tomatoforge.lsystem.tomato.flowers import Flowers
from tomatoforge.lsystem.tomato.foliage import FLOOR_M, Foliage
from tomatoforge.lsystem.tomato.fruit import Fruits
from tomatoforge.lsystem.tomato.individual import Individual
from tomatoforge.lsystem.tomato.interpretation import Interpretation
from tomatoforge.lsystem.tomato.materials import stem_material
from tomatoforge.lsystem.tomato.modules import Flower, Fruit, Leaflet, Slot, Truss, node_of, slot_of
from tomatoforge.lsystem.tomato.stages import stage_of
from tomatoforge.lsystem.tomato.training import NOTCH_M
from tomatoforge.lsystem.tubes import Paths, sweep
from tomatoforge.lsystem.turtle import draw, locate


def grow_tomato(cultivar: Cultivar, days: float, seed: int, lower_at: float) -> Plant:
    plant = Individual(cultivar, seed)
    string = Development(plant).string(days)
    slack = 0.0 if plant.is_bush else _slack(plant, string, lower_at)
    drawing = draw(Interpretation(plant, slack).system, string)
    paths = drawing.paths()
    slots = slot_of(paths.organs[paths.starts])
    is_stem = slots == Slot.INTERNODE
    height = paths.points[:, 2]
    np.maximum(height, 2 * FLOOR_M, out=height, where=~is_stem.repeat(paths.counts))

    foliage = Foliage(plant, drawing.placed(Leaflet))
    flowers = Flowers(plant, drawing.placed(Flower))
    axes = paths.select(is_stem)
    fruits = Fruits(plant, drawing.placed(Fruit), paths.select(is_stem | (slots == Slot.PEDUNCLE)), axes)
    foliage.dodge(fruits.centres, 0.56 * fruits.diameter * np.maximum(fruits.elongation, 1))
    trusses = _truss_numbers(string, plant.stems)

    def group(ids: Array, kind: int, points: Array, **measures: Array) -> OrganGroup:
        numbers = np.array([trusses.get(node, 0) for node in node_of(ids).tolist()], np.int32)
        return OrganGroup(ids, kind, points, numbers * (slot_of(ids) >= Slot.PEDUNCLE), **measures)

    organs = organ_table(
        group(paths.organs, STEM, paths.points),
        group(foliage.ids, LEAF, foliage.centres),
        group(flowers.ids, FLOWER, flowers.centres),
        group(flowers.ids + 1, STEM, flowers.bases),
        group(fruits.ids, FRUIT, fruits.centres, diameter=fruits.diameter, ripeness=fruits.ripeness),
        group(fruits.ids + 1, STEM, fruits.tops),
    )
    rows = organs.id.searchsorted

    def mesh(detail: Detail) -> Mesh:
        return join(
            [
                *_stalk_meshes(paths.with_organs(rows(paths.organs)), is_stem, detail),
                *foliage.meshes(detail, rows(foliage.ids)),
                *flowers.meshes(detail, rows(flowers.ids), rows(flowers.ids + 1)),
                *fruits.meshes(detail, rows(fruits.ids), rows(fruits.ids + 1)),
            ]
        )

    stems = tuple(np.split(np.column_stack([axes.points, axes.radii]), axes.starts[1:]))
    is_true_leaf = (slot_of(organs.id) == Slot.BLADE) & (node_of(organs.id) > 0)
    traits = {
        "age_days": float(days),
        "height_m": max(float(height.max()), foliage.top),
        "stem_length_m": float(norm(np.diff(stems[0][:, :3], axis=0)).sum()),
        "lowered_m": slack,
        "stem_count": len(stems),
        "leaf_count": int(is_true_leaf.sum()),
        "leaf_area_m2": foliage.area,
        "truss_count": len(np.unique(node_of(fruits.ids))),
        "open_flower_count": int(flowers.is_open.sum()),
        "fruit_count": len(fruits.ids),
    }
    return Plant(TOMATO_CLASSES, organs, mesh, stems, stage_of(plant, days, slack > 0), traits)


def _slack(plant: Individual, string: list[Module], lower_at: float) -> float:
    """Ask where the tips are, and let out twine by whole notches until none is above `lower_at`."""
    slack = 0.0
    for _ in range(20):
        excess = float(locate(Interpretation(plant, slack).system, string)[:, 2].max()) - lower_at
        if excess <= 0:
            break
        slack += NOTCH_M * ceil(excess / NOTCH_M)
    return slack


def _truss_numbers(string: list[Module] | Branch, stems: int) -> dict[int, int]:
    """By node. The stems take turns, so that a number is unique and never changes."""
    numbers: dict[int, int] = {}
    for module in string:
        if type(module) is Branch:
            numbers |= _truss_numbers(module, stems)
        elif type(module) is Truss:
            numbers[int(node_of(np.array(module.id(0))))] = module.order * stems + module.stem + 1
    return numbers


def _stalk_meshes(paths: Paths, is_stem: Array, detail: Detail) -> list[Mesh]:
    is_thin = ~is_stem & (paths.counts <= 3) & (paths.radii[paths.starts] < 0.0015)
    stems, stalks, thin = paths.select(is_stem), paths.select(~is_stem & ~is_thin), paths.select(is_thin)
    if detail == "close":
        parts = [(stems.smoothed(), 12), (stalks.smoothed(), 6), (thin.thinned(2), 4)]
    elif detail == "near":
        parts = [(stems, 7), (stalks, 4), (thin.select(thin.radii[thin.starts] > 0.00055).thinned(2), 3)]
    else:
        parts = [(stems.thinned(4), 4), (stalks.thinned(4), 3)]
    return [sweep(part, sides, stem_material(), stretch=4) for part, sides in parts]
