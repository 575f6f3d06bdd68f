"""Measure model plants as a grower would, and print the tables of docs/plants.md.

python benchmarks/plant_traits.py
"""

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from tomatoforge.core.classes import FRUIT
from tomatoforge.lsystem import PLANT_PRESETS, grow_plant
from tomatoforge.lsystem.tomato.modules import Slot, node_of, slot_of

SEEDS, DAYS, WEEKS = 30, 160, 8


def crop_traits(seed):
    """One cherry plant's means over eight weeks of production, from a visit every fortnight."""
    visits = [grow_plant("cherry", days=DAYS + 7 * week, seed=seed) for week in range(0, WEEKS + 1, 2)]
    first, last = visits[0], visits[-1]
    growth = last.traits["stem_length_m"] - first.traits["stem_length_m"]
    nodes = [node_of(p.organs.id[slot_of(p.organs.id) == Slot.BLADE]).max() for p in (first, last)]
    fruit_of_truss, ripe = {}, []
    for plant in visits:
        organs, is_fruit = plant.organs, plant.organs.kind == FRUIT
        for truss, fruit in zip(organs.truss[is_fruit], organs.id[is_fruit], strict=True):
            fruit_of_truss.setdefault(truss, set()).add(fruit)
        ripe += list(organs.diameter[organs.ripeness > 0.9])
    # The oldest trusses were partly picked before the first week, and the youngest have not all set.
    whole = [len(fruit_of_truss[truss]) for truss in sorted(fruit_of_truss)[3:-3]]
    return {
        "growth_cm_per_week": 100 * growth / WEEKS,
        "leaves_per_week": (nodes[1] - nodes[0]) / WEEKS,
        "stem_per_leaf_cm": 100 * growth / (nodes[1] - nodes[0]),
        "leaves_carried": np.mean([plant.traits["leaf_count"] for plant in visits]),
        "trusses_carried": np.mean([plant.traits["truss_count"] for plant in visits]),
        "fruit_per_truss": np.mean(whole),
        "fruit_diameter_mm": 1000 * np.mean(ripe),
    }


def fruit_overlaps(plant):
    """For each fruit, how far another fruit's mesh or a stem reaches into its convex hull, in radii."""
    mesh, organs = plant.mesh("close"), plant.organs
    rows = np.flatnonzero(organs.kind == FRUIT)
    owner = np.zeros(len(mesh.vertices), int)
    owner[mesh.faces] = mesh.face_organ[:, None]
    solid = (organs.kind[owner] == FRUIT) & np.isin(np.arange(len(owner)), mesh.faces)
    points, owner = mesh.vertices[solid], owner[solid]
    # Stems are spheres every 2 mm or less along their axes.
    shares = np.linspace(0, 1, 48)[:, None, None]
    stems = np.concatenate([(s[:-1] + shares * np.diff(s, axis=0)).reshape(-1, 4) for s in plant.stems])
    owner = np.append(owner, np.full(len(stems), -1))
    girth = np.append(np.zeros(len(points)), stems[:, 3])
    points = np.vstack([points, stems[:, :3]])
    tree, overlaps = KDTree(points), []
    for row in rows:
        near = np.array(tree.query_ball_point(organs.centre[row], 1.1 * organs.diameter[row] + 0.01))
        others = near[owner[near] != row]
        planes = ConvexHull(points[near[owner[near] == row]]).equations
        outside = (points[others] @ planes[:, :3].T + planes[:, 3]).max(axis=1) - girth[others]
        overlaps.append(-outside.min(initial=0) / (organs.diameter[row] / 2))
    return np.array(overlaps)


def main():
    plants = [crop_traits(seed) for seed in range(SEEDS)]
    for name in plants[0]:
        values = np.array([plant[name] for plant in plants])
        print(f"{name:<20}{values.mean():5.1f} ± {values.std():.1f} ({values.min():.1f}–{values.max():.1f})")
    for preset in PLANT_PRESETS.names():
        if PLANT_PRESETS.load(preset).crop != "tomato":
            continue
        grown = [grow_plant(preset, days=DAYS, seed=seed) for seed in range(10)]
        overlaps = np.concatenate([fruit_overlaps(plant) for plant in grown])
        triangles = [np.median([len(p.mesh(d).faces) for p in grown]) for d in ("close", "near", "far")]
        print(
            f"{preset:<10}{np.mean(overlaps < 0.05):7.2%} of {len(overlaps)} fruit overlap by under 5%;",
            "triangles",
            " / ".join(f"{count / 1000:.0f}k" for count in triangles),
        )


if __name__ == "__main__":
    main()
