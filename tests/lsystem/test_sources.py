import pytest

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.settings import Settings, commented_yaml, validate
from tomatoforge.lsystem import PLANT_PRESETS, PlantSource, classes_of, days_of_stage, grow_plant


class Scene(Settings):
    plants: tuple[PlantSource, ...]


def test_sources_of_every_kind_round_trip(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: plum\nfruit: {colour: yellow}")
    plants = [
        "cherry",
        str(tmp_path / "mine.yaml"),
        {"extends": "truss", "stem": {"count": 2}},
        {"crop": "lpy", "model": "tree.lpy", "classes": {"Bark": "trunk"}},
        {"crop": "files", "files": "a.obj", "units": "cm"},
    ]
    scene = validate(Scene, {"plants": plants})
    assert scene.plants[1].fruit.colour == ("yellow",)
    assert scene.plants[2].stem.internode_m == PLANT_PRESETS.load("truss").stem.internode_m
    assert [classes_of(source)[-1] for source in scene.plants[2:]] == ["fruit", "trunk", "fruit"]
    for mode in ("json", "python"):
        assert Scene.model_validate(scene.model_dump(mode=mode)) == scene


@pytest.mark.parametrize("name", PLANT_PRESETS.names())
def test_a_printed_preset_loads_back(name, tmp_path):
    (tmp_path / "copy.yaml").write_text(commented_yaml(PLANT_PRESETS.load(name)), encoding="utf-8")
    assert PLANT_PRESETS.load(tmp_path / "copy.yaml") == PLANT_PRESETS.load(name)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("chery", "plants.0: .*did you mean 'cherry'"),
        ({"crop": "tomatoe"}, "did you mean 'tomato'"),
        ({"fruit": {"color": "red"}}, "did you mean 'colour'"),
        ({"extends": "plum", "fruit": {"diameter_m": 30}}, "fruit.diameter_m: .*0.15"),
        ({"variation": 0.2}, "variation"),
        ({"crop": "files", "files": ["a.ply"]}, "neither .obj nor .glb"),
        (3, "a preset's name"),
    ],
)
def test_a_bad_source_is_explained(source, message):
    with pytest.raises(TomatoforgeError, match=message):
        validate(Scene, {"plants": [source]})


@pytest.mark.parametrize("days", [-1, 1e6, float("nan")])
def test_an_impossible_age_is_refused(days):
    with pytest.raises(TomatoforgeError, match="days must be from 0 to 730"):
        grow_plant("cherry", days=days, seed=0)


def test_an_unknown_stage_is_refused():
    with pytest.raises(TomatoforgeError, match="did you mean 'ripening'"):
        days_of_stage("cherry", "ripe")


@pytest.mark.parametrize("end", [0, 1])
def test_the_limits_of_the_settings_still_grow(end):
    limits = {
        "stem": {"count": (1, 4), "plastochron_days": (10, 2), "internode_m": (0.005, 0.2)},
        "leaves": {"length_m": (0.05, 0.8), "lobing": (0, 1), "curl": (0, 1), "droop": (0, 1)},
        "trusses": {"flowers": (1, 12), "branches": (4, 1), "fruit_set": (0, 1)},
        "fruit": {"diameter_m": (0.008, 0.15), "elongation": (0.5, 2.2), "ribbing": (0, 1)},
        "care": {"leaves_kept": (5, 8)},
    }
    source = {part: {key: pair[end] for key, pair in values.items()} for part, values in limits.items()}
    vertices = grow_plant(source, days=(150, 60)[end], seed=0).mesh("far").vertices
    assert abs(vertices).max() < 20
