import numpy as np
import pytest
from scipy.spatial import KDTree

from benchmarks.plant_traits import SEEDS, crop_traits, fruit_overlaps
from tomatoforge.core.classes import FLOWER, FRUIT, LEAF, STEM
from tomatoforge.lsystem import PLANT_PRESETS, STAGES, days_of_stage, grow_plant
from tomatoforge.lsystem.rewriting import Branch
from tomatoforge.lsystem.surfaces import face_areas
from tomatoforge.lsystem.tomato.development import Development
from tomatoforge.lsystem.tomato.individual import Individual
from tomatoforge.lsystem.tomato.modules import Internode, Leaf, Truss

CULTIVARS = [name for name in PLANT_PRESETS.names() if PLANT_PRESETS.load(name).crop == "tomato"]

# The spans of two measured greenhouse cherry crops; docs/plants.md has the sources.
MEASURED = {
    "growth_cm_per_week": (16, 38),
    "stem_per_leaf_cm": (6.3, 8.3),
    "leaves_carried": (17, 28),
    "trusses_carried": (6, 10),
    "fruit_per_truss": (12, 14),
    "fruit_diameter_mm": (27, 33),
}


@pytest.fixture(scope="module")
def cherry():
    return grow_plant("cherry", days=160, seed=3)


def parts(string):
    for module in string:
        yield from parts(module) if type(module) is Branch else [module]


def test_every_seed_lies_within_the_measured_crops():
    for seed in range(SEEDS):
        traits = crop_traits(seed)
        for name, (low, high) in MEASURED.items():
            assert low <= traits[name] <= high, (seed, name)


def test_architecture_is_sympodial_and_spiral():
    firsts, divergences = set(), []
    for seed in range(20):
        string = list(parts(Development(Individual(PLANT_PRESETS.load(), seed)).string(100)))
        letters = "".join({Leaf: "L", Truss: "T"}.get(type(module), "") for module in string)
        first, *between, _ = map(len, letters.split("T"))
        firsts.add(first)
        assert set(between) == {3}
        divergences += [
            abs(m.divergence) for m in string if type(m) is Internode and m.number and m.divergence
        ]
    assert firsts == {7, 8, 9, 10}
    assert np.mean(divergences) == pytest.approx(137.5, abs=1.5)


def test_the_step_size_does_not_change_the_plant():
    development = Development(Individual(PLANT_PRESETS.load("yellow"), 2))
    daily, at_once = (
        [m for m in parts(development.string(100, step)) if hasattr(m, "age")] for step in (1, 100)
    )
    assert [(type(m), m.id(0), m.state) for m in daily] == [(type(m), m.id(0), m.state) for m in at_once]
    assert [m.age for m in daily] == pytest.approx([m.age for m in at_once])


def test_a_later_day_is_the_same_plant_older():
    young, old = (grow_plant("cherry", days=days, seed=4, lower_at=10) for days in (76, 79))
    shared, before, after = np.intersect1d(young.organs.id, old.organs.id, return_indices=True)
    assert len(shared) > 0.97 * len(young.organs.id)
    kinds = set(zip(young.organs.kind[before], old.organs.kind[after], strict=True))
    assert kinds == {(LEAF, LEAF), (STEM, STEM), (FLOWER, FLOWER), (FLOWER, FRUIT), (FRUIT, FRUIT)}
    assert np.array_equal(young.organs.truss[before], old.organs.truss[after])
    fruit = young.organs.kind[before] == FRUIT
    assert (old.organs.diameter[after] >= young.organs.diameter[before])[fruit].all()
    assert (old.organs.ripeness[after] >= young.organs.ripeness[before])[fruit].all()
    assert np.median(np.linalg.norm(old.organs.centre[after] - young.organs.centre[before], axis=1)) < 0.03


def test_a_seed_fixes_the_plant(cherry):
    again, other = (grow_plant("cherry", days=160, seed=seed) for seed in (3, 4))
    assert np.array_equal(again.mesh("near").vertices, cherry.mesh("near").vertices)
    assert other.traits != cherry.traits


@pytest.mark.parametrize("cultivar", CULTIVARS)
def test_fruit_do_not_pass_through_one_another_or_the_stem(cultivar):
    plants = [grow_plant(cultivar, days=100 + 13 * seed, seed=seed) for seed in range(4)]
    assert np.mean(np.concatenate([fruit_overlaps(plant) for plant in plants]) < 0.05) >= 0.99


@pytest.mark.parametrize("cultivar", CULTIVARS)
def test_meshes_are_sound_at_every_age(cultivar):
    for days in (0, 9, 33, 60, 200):
        plant = grow_plant(cultivar, days=days, seed=days)
        for detail in ("close", "near", "far"):
            mesh = plant.mesh(detail)
            assert np.isfinite(mesh.vertices).all() and np.isfinite(mesh.uvs).all()
            assert np.abs(np.linalg.norm(mesh.normals, axis=1) - 1).max() < 1e-3
            assert mesh.colours.min() >= 0 and mesh.colours.max() < 1
            assert mesh.faces.max() < len(mesh.vertices) and mesh.vertices[:, 2].min() > -0.02
            drawn = set(np.unique(mesh.face_organ))
            assert drawn >= set(np.flatnonzero(plant.organs.kind != STEM))


def test_faces_wind_as_their_normals_point(cherry):
    mesh = cherry.mesh("close")
    a, b, c = mesh.vertices[mesh.faces].transpose(1, 0, 2)
    agrees = np.sum(np.cross(b - a, c - a) * mesh.normals[mesh.faces].sum(axis=1), axis=1) > 0
    for kind in (LEAF, STEM, FLOWER, FRUIT):
        chosen = cherry.organs.kind[mesh.face_organ] == kind
        assert np.average(agrees[chosen], weights=face_areas(mesh.vertices, mesh.faces[chosen])) > 0.99


@pytest.mark.parametrize("cultivar", ["cherry", "beefsteak", "plum"])
def test_the_tables_agree_with_the_mesh(cultivar):
    plant = grow_plant(cultivar, days=120, seed=1)
    mesh, organs = plant.mesh("close"), plant.organs
    is_leaf = organs.kind[mesh.face_organ] == LEAF
    area = face_areas(mesh.vertices, mesh.faces[is_leaf]).sum()
    assert area == pytest.approx(plant.traits["leaf_area_m2"], rel=0.05)
    assert mesh.vertices[:, 2].max() == pytest.approx(plant.traits["height_m"], abs=0.02)
    for row in np.flatnonzero(organs.kind == FRUIT):
        points = mesh.vertices[np.unique(mesh.faces[mesh.face_organ == row])]
        extents = np.ptp(points @ np.linalg.eigh(np.cov(points.T))[1], axis=0)
        assert np.median(extents) == pytest.approx(organs.diameter[row], rel=0.1)
        assert np.linalg.norm(points.mean(axis=0) - organs.centre[row]) < 0.1 * organs.diameter[row]


def test_ripeness_is_the_share_of_skin_that_has_coloured():
    source = {"extends": "truss", "fruit": {"colour": "red", "unripe": "green"}}
    errors = []
    for seed in range(6):
        plant = grow_plant(source, days=130, seed=seed)
        mesh, organs = plant.mesh("close"), plant.organs
        for row in np.flatnonzero(organs.kind == FRUIT):
            faces = mesh.faces[mesh.face_organ == row]
            red, green, _ = mesh.colours[faces].mean(axis=1).T
            share = np.average(red > 1.4 * green, weights=face_areas(mesh.vertices, faces))
            errors.append((organs.ripeness[row], share - organs.ripeness[row]))
    ripeness, error = np.array(errors).T
    turning = (ripeness > 0) & (ripeness < 1)
    assert turning.sum() > 15 and np.abs(error[turning]).mean() < 0.1
    assert np.abs(error[~turning]).max() < 0.05


def test_a_truss_ripens_from_its_base(cherry):
    organs = cherry.organs
    assert 0 < np.nanmean(organs.ripeness) < 0.5
    for truss in np.unique(organs.truss[organs.kind == FRUIT]):
        assert (np.diff(organs.ripeness[(organs.kind == FRUIT) & (organs.truss == truss)]) <= 0).all()


def test_levels_of_detail_shrink_and_stay_on_the_surface(cherry):
    close, near, far = (cherry.mesh(detail) for detail in ("close", "near", "far"))
    assert len(close.faces) > 3 * len(near.faces) > 15 * len(far.faces)
    surface = KDTree(close.vertices)
    for mesh, limit in ((near, 0.004), (far, 0.01)):
        assert np.percentile(surface.query(mesh.vertices[mesh.faces].mean(axis=1))[0], 90) < limit


@pytest.mark.parametrize(("cultivar", "lower_at"), [("cherry", None), ("yellow", 1.4), ("beefsteak", 3.2)])
def test_lowering_keeps_the_tip_under_the_wire(cultivar, lower_at):
    limit, travel = lower_at or 2.5, []
    for days in (150, 180, 330):
        plant = grow_plant(cultivar, days=days, seed=2, lower_at=lower_at)
        assert limit - 0.3 < max(stem[-1, 2] for stem in plant.stems) <= limit
        assert all(stem[:, 2].min() >= 0 and np.abs(stem[:, 1]).max() < 0.2 for stem in plant.stems)
        travel.append(plant.stems[0][-1, 0])
    assert 0 < travel[0] < travel[1] < travel[2]


@pytest.mark.parametrize("cultivar", CULTIVARS)
def test_a_stages_ages_give_that_stage(cultivar):
    for seed, stage in enumerate(STAGES):
        youngest, oldest = days_of_stage(cultivar, stage)
        expected = "ripening" if (cultivar, stage) == ("dwarf", "lowered") else stage
        plants = [grow_plant(cultivar, days=days, seed=seed) for days in (youngest, oldest)]
        assert [plant.stage for plant in plants] == [expected] * 2
        assert (plants[0].traits["lowered_m"] > 0) >= (expected == "lowered")
        assert (plants[1].organs.ripeness > 0).any() == (seed >= STAGES.index("ripening"))
