import numpy as np
import pytest

from tomatoforge.core.classes import FLOWER, FRUIT, LEAF, TRUNK
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.lsystem import PLANT_PRESETS, days_of_stage, grow_plant
from tomatoforge.lsystem.surfaces import face_areas


def test_trees_are_tall_spindles_that_reach_their_neighbours():
    trees = [grow_plant("apple", days=170, seed=seed) for seed in range(10)]
    mean = {name: np.mean([tree.traits[name] for tree in trees]) for name in trees[0].traits}
    assert 2 < mean["height_m"] < 3 and 0.9 < mean["canopy_width_m"] < 1.6
    assert 20 <= mean["branch_count"] <= 30 and 0.04 < mean["trunk_diameter_m"] < 0.08
    for tree in trees:
        leaves = tree.organs.centre[tree.organs.kind == LEAF]
        reach, is_top = np.hypot(*leaves[:, :2].T), leaves[:, 2] > 0.8 * tree.traits["height_m"]
        assert reach.max() > 0.87 / 2
        assert reach[is_top].mean() < reach[~is_top].mean()
        assert 0.9 < tree.organs.centre[tree.organs.kind == TRUNK, 2].max() <= 1


@pytest.mark.parametrize(
    ("stage", "kinds"),
    [
        ("vegetative", {LEAF}),
        ("flowering", {LEAF, FLOWER}),
        ("fruiting", {LEAF, FRUIT}),
        ("ripening", {LEAF, FRUIT}),
        ("dormant", set()),
    ],
)
def test_each_stage_has_its_organs(stage, kinds):
    for days in days_of_stage("apple", stage):
        tree = grow_plant({"crop": "apple", "fruit_count": 50}, days=days, seed=1)
        assert tree.stage == stage
        assert set(tree.organs.kind) & {LEAF, FLOWER, FRUIT} == kinds
        mesh = tree.mesh("far")
        assert np.isfinite(mesh.vertices).all()
        assert set(tree.organs.kind[mesh.face_organ]) == set(tree.organs.kind)


def test_tomatoes_are_never_dormant():
    with pytest.raises(TomatoforgeError, match="unknown growth stage"):
        days_of_stage("cherry", "dormant")


def test_organs_keep_their_ids_and_the_wood_its_place_through_the_year():
    early, late, bare = (grow_plant("apple", days=days, seed=3).organs for days in (60, 180, 300))
    assert np.array_equal(early.id, late.id)
    assert np.array_equal(bare.centre, late.centre[late.id.searchsorted(bare.id)])
    assert np.nanmax(early.diameter) < np.nanmin(late.diameter)


@pytest.mark.parametrize("detail", ["close", "near", "far"])
def test_meshes_have_the_leaf_area_that_is_reported(detail):
    tree = grow_plant("apple", days=150, seed=2)
    mesh = tree.mesh(detail)
    area = face_areas(mesh.vertices, mesh.faces)[tree.organs.kind[mesh.face_organ] == LEAF].sum()
    assert area == pytest.approx(tree.traits["leaf_area_m2"], rel=0.2)  # folds add, and corners are cut


def test_lopsidedness_moves_the_crown_off_the_trunk():
    def middles(lopsidedness):
        variety = PLANT_PRESETS.load("apple", {"lopsidedness": lopsidedness})
        return np.array(
            [grow_plant(variety, days=150, seed=s).organs.centre[:, :2].mean(0) for s in range(4)]
        )

    assert np.linalg.norm(middles(0.9) - middles(0), axis=1).min() > 0.1


def test_a_whip_without_branches_or_leaves_still_has_a_mesh():
    whip = grow_plant({"crop": "apple", "branches_per_m": 0, "leaves_per_spur": 0}, days=0, seed=0)
    assert whip.traits["branch_count"] == 0 and len(whip.mesh("far").faces)
