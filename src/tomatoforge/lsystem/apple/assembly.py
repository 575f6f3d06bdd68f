"""From a variety to a tree: derive the wood, draw it, dress its spurs for the day, and table its organs."""

import numpy as np

from tomatoforge.core.classes import FLOWER, FRUIT, LEAF, STEM, TREE_CLASSES, TRUNK
from tomatoforge.lsystem.apple.fruit import Apples, Blossom
from tomatoforge.lsystem.apple.leaves import Leaves
from tomatoforge.lsystem.apple.materials import bark_material
from tomatoforge.lsystem.apple.season import YEAR, stage_of
from tomatoforge.lsystem.apple.variety import Tree, Variety
from tomatoforge.lsystem.apple.wood import BRANCH, LEADER, NODE_M, ORGANS_PER_NODE, Spur, Wood, order_of
from tomatoforge.lsystem.mesh import Mesh, join
from tomatoforge.lsystem.organs import OrganGroup, organ_table
from tomatoforge.lsystem.plant import Detail, Plant
from tomatoforge.lsystem.tubes import Paths, sweep
from tomatoforge.lsystem.turtle import draw

_SIDES = {"close": (12, 5), "near": (8, 4), "far": (5, 3)}  # of the leader, and of other wood


def grow_apple(variety: Variety, days: float, seed: int) -> Plant:
    tree, (years, day) = Tree(variety, seed), divmod(days, YEAR)
    wood = Wood(tree)
    drawing = draw(wood.system, wood.string(variety.age_years + int(years)))
    paths, placed = drawing.paths(), drawing.placed(Spur)
    spurs = np.array([spur.node.id for spur in placed.modules], np.int64) * ORGANS_PER_NODE
    leaves = Leaves(tree, day, spurs, placed.positions, placed.frames)
    blossom, apples = Blossom(tree, day, spurs, placed.positions), Apples(tree, day, spurs, placed.positions)
    stalks = Paths.of(apples.stalks, 0.0012, tree.bark_colour, apples.ids + 1)

    is_trunk = (order_of(paths.organs) == LEADER) & (
        paths.organs // ORGANS_PER_NODE * NODE_M <= tree.trunk_top
    )
    organs = organ_table(
        OrganGroup(paths.organs, np.where(is_trunk, TRUNK, STEM), paths.points),
        OrganGroup(leaves.ids, LEAF, leaves.centres),
        OrganGroup(blossom.ids, FLOWER, blossom.centres),
        OrganGroup(apples.ids, FRUIT, apples.centres, diameter=apples.diameter, ripeness=apples.ripeness),
        OrganGroup(stalks.organs, STEM, stalks.points),
    )
    rows = organs.id.searchsorted
    orders = order_of(paths.organs[paths.starts])
    leads = orders == LEADER
    leader, laterals = (paths.with_organs(rows(paths.organs)).select(chosen) for chosen in (leads, ~leads))

    def mesh(detail: Detail) -> Mesh:
        wide, narrow = _SIDES[detail]
        return join(
            [
                sweep(leader, wide, bark_material(), stretch=2),
                sweep(laterals.thinned(3) if detail == "far" else laterals, narrow, bark_material(), 2),
                sweep(stalks.with_organs(rows(stalks.organs)), 3, bark_material()),
                leaves.mesh(detail, rows(leaves.ids)),
                blossom.mesh(rows(blossom.ids)),
                apples.mesh(detail, rows(apples.ids)),
            ]
        )

    traits = {
        "age_days": float(days),
        "height_m": float(organs.centre[:, 2].max()),
        "canopy_width_m": float(np.ptp(organs.centre[:, :2], axis=0).mean()),
        "trunk_diameter_m": 2 * float(leader.radii[5]),
        "branch_count": int((orders == BRANCH).sum()),
        "leaf_count": len(leaves.ids),
        "leaf_area_m2": leaves.area,
        "open_flower_count": len(blossom.ids),
        "fruit_count": len(apples.ids),
    }
    stems = (np.column_stack([leader.points, leader.radii]),)
    return Plant(TREE_CLASSES, organs, mesh, stems, stage_of(day), traits)
