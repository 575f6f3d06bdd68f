"""What holds for any legal settings, age and seed."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.lsystem.strategies import APPLES, SEEDS, TOMATOES, between
from tomatoforge.core.classes import FLOWER, FRUIT, LEAF, STEM
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.lsystem import PLANT_PRESETS, STAGES, days_of_stage, grow_plant, write_plant
from tomatoforge.lsystem.mesh import split_faces
from tomatoforge.lsystem.source import MAX_DAYS
from tomatoforge.lsystem.surfaces import face_areas

CROPS = st.one_of(TOMATOES, APPLES)
AGES = st.sampled_from([60, 100, 150, MAX_DAYS, 0]) | st.floats(0, MAX_DAYS)
CROWDED = {"stem": {"count": 4, "leaves_between_trusses": 1}, "trusses": {"flowers": 40}}


def quick(examples):
    return settings(derandomize=True, max_examples=examples, deadline=None, database=None)


def affordable(source, days):
    """A tomato's age is cut to about 50 nodes in all, which keeps each example quick."""
    if source.crop != "tomato":
        return days
    return min(days, 10 + 50 * source.stem.plastochron_days[0] / source.stem.count[0])


@quick(40)
@given(CROPS, AGES, SEEDS, st.sampled_from(["far", "near", "close"]))
def test_a_mesh_is_sound_and_its_tables_describe_it(source, days, seed, detail):
    plant = grow_plant(source, days=affordable(source, days), seed=seed)
    mesh, organs = plant.mesh(detail), plant.organs
    for values in (mesh.vertices, mesh.normals, mesh.uvs, mesh.colours):
        assert len(values) == len(mesh.vertices) and np.isfinite(values).all()
    assert np.abs(np.linalg.norm(mesh.normals, axis=1) - 1).max() < 0.01
    assert mesh.colours.min() >= 0 and mesh.colours.max() <= 1
    assert mesh.faces.max() < len(mesh.vertices) and mesh.face_material.max() < len(mesh.materials)

    assert (np.diff(organs.id) > 0).all() and plant.stage in source.stages()
    assert organs.kind.min() > 0 and organs.kind.max() < len(plant.classes)
    drawn = np.bincount(mesh.face_organ, minlength=len(organs.id)) > 0
    assert drawn[organs.kind != STEM].all()  # a coarse mesh leaves out the thinnest stalks

    is_fruit = organs.kind == FRUIT
    assert is_fruit.sum() == plant.traits["fruit_count"]
    assert np.array_equal(organs.diameter > 0, is_fruit)
    assert np.array_equal((organs.ripeness >= 0) & (organs.ripeness <= 1), is_fruit)
    skin = is_fruit[mesh.face_organ]
    for row, used, _ in split_faces(mesh.faces[skin], mesh.face_organ[skin]):
        # The flattest fruit is a third as deep as wide at its hollow, and the longest 2.3 times as long.
        radii = np.linalg.norm(mesh.vertices[used] - organs.centre[row], axis=1) * 2 / organs.diameter[row]
        assert 0.85 < radii.max() < 3


@quick(15)
@given(CROPS, AGES, SEEDS)
def test_a_plant_depends_only_on_its_settings_age_and_seed(source, days, seed):
    days = affordable(source, days)
    first = grow_plant(source, days=days, seed=seed)
    grow_plant(source, days=10, seed=seed + 1).mesh("far")
    second = grow_plant(source.model_dump(mode="json"), days=days, seed=seed)
    second.mesh("near")
    assert (first.stage, first.traits) == (second.stage, second.traits)
    np.testing.assert_equal(vars(first.organs), vars(second.organs))
    np.testing.assert_equal(vars(first.mesh("far")), vars(second.mesh("far")))


@quick(25)
@given(TOMATOES, AGES, between(0.5, 1), SEEDS)
def test_an_older_tomato_extends_the_younger(source, days, share, seed):
    days = affordable(source, days)
    young, old = (grow_plant(source, days=age, seed=seed) for age in (share * days, days))
    _, before, after = np.intersect1d(young.organs.id, old.organs.id, return_indices=True)
    was, now = young.organs.kind[before], old.organs.kind[after]
    assert ((was == now) | ((was == FLOWER) & (now == FRUIT))).all()
    assert np.array_equal(young.organs.truss[before], old.organs.truss[after])
    for measure in ("diameter", "ripeness"):
        assert (getattr(old.organs, measure)[after] >= getattr(young.organs, measure)[before])[
            was == FRUIT
        ].all()
    assert set(young.organs.id[young.organs.id % 1000 == 0]) <= set(old.organs.id)  # the internodes
    assert old.traits["stem_length_m"] >= young.traits["stem_length_m"] - 1e-4
    assert old.traits["stem_count"] >= young.traits["stem_count"]
    assert STAGES.index(old.stage) >= STAGES.index(young.stage)
    assert (old.organs.ripeness > 0).any() <= (old.stage in ("ripening", "lowered"))
    if source.stem.trusses is None:
        assert max(stem[-1, 2] for stem in old.stems) <= source.care.lower_at_m + 1e-4


@quick(15)
@given(APPLES, st.floats(0, 364), SEEDS)
def test_a_tree_keeps_its_wood_from_year_to_year(source, days, seed):
    young, old = (grow_plant(source, days=age, seed=seed).organs for age in (days, days + 365))
    wood = ~np.isin(young.kind, (LEAF, FLOWER, FRUIT)) & (young.id % 16 == 0)
    rows = old.id.searchsorted(young.id[wood])
    assert np.array_equal(old.id[rows], young.id[wood]) and np.array_equal(old.kind[rows], young.kind[wood])
    assert old.centre[rows] == pytest.approx(young.centre[wood], abs=1e-5)


@quick(30)
@given(CROPS, st.sampled_from(STAGES), st.none() | between(1, 100))
@example(PLANT_PRESETS.load({"stem": {"internode_m": 0.005}}), "lowered", None)
def test_the_ages_of_a_stage_can_be_grown(source, stage, lower_at):
    youngest, oldest = days_of_stage(source, stage, lower_at=lower_at)
    assert 0 <= youngest <= oldest <= MAX_DAYS


@quick(6)
@given(CROPS, AGES, SEEDS, st.sampled_from(["obj", "glb"]))
def test_a_plant_file_loads_back_with_each_class_in_its_place(source, days, seed, suffix):
    def classes(plant):
        """Each class's area, and its box."""
        mesh = plant.mesh("far")
        return {
            plant.classes[kind]: (
                face_areas(mesh.vertices[used], faces).sum(),
                *mesh.vertices[used].min(axis=0),
                *mesh.vertices[used].max(axis=0),
            )
            for kind, used, faces in split_faces(mesh.faces, plant.organs.kind[mesh.face_organ])
        }

    plant = grow_plant(source, days=affordable(source, days), seed=seed)
    with tempfile.TemporaryDirectory() as folder:
        write_plant(path := Path(folder, f"tomaat № 1.{suffix}"), plant, "far")
        loaded = grow_plant({"crop": "files", "files": path, "classes": {"trunk": "trunk"}}, days=0, seed=0)
    written, read = classes(plant), classes(loaded)
    assert written.keys() == read.keys()
    for name, measures in written.items():
        assert read[name] == pytest.approx(measures, rel=1e-3, abs=2e-5)  # OBJ has five decimals


def test_every_fruit_of_a_crowded_plant_is_drawn_and_too_many_are_refused():
    plant = grow_plant(CROWDED | {"fruit": {"diameter_m": 0.008}}, days=74, seed=0)
    mesh, is_fruit = plant.mesh("far"), plant.organs.kind == FRUIT
    area = np.bincount(mesh.face_organ, face_areas(mesh.vertices, mesh.faces), len(is_fruit))[is_fruit]
    assert len(area) > 1500 and (area > 0.6 * np.pi * plant.organs.diameter[is_fruit] ** 2).all()
    with pytest.raises(TomatoforgeError, match="the limit is 3000"):
        grow_plant(CROWDED, days=120, seed=0)
