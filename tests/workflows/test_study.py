import json

import pytest
import yaml
from PIL import Image
from typer.testing import CliRunner

from tests.segmentation import fixtures, tiny
from tomatoforge.cli.main import app
from tomatoforge.core.classes import TOMATO_CLASSES
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.workflows import study
from tomatoforge.workflows.study import STUDY_PRESETS, run_study

kit = fixtures.kit


def test_the_papers_study_runs_with_tiny_models_and_skips_what_is_finished(kit, tmp_path, monkeypatch):
    shrunk = tiny.recipes(kit.folder)
    models = {
        name: {"training": shrunk[entry.train] | {"checks": 0}} if entry.train else {"model": str(kit.sam3)}
        for name, entry in STUDY_PRESETS.load("paper-study").entries.items()
        if not entry.blend
    }
    config, out, photos = tmp_path / "study.yaml", tmp_path / "out", tmp_path / "greenhouse"
    quick = {
        "training": {"epochs": 1},
        "inference": {"prompts": {name: [name] for name in TOMATO_CLASSES[1:]}},
    }
    config.write_text(yaml.safe_dump({"extends": "paper-study", "models": models} | quick))
    photos.mkdir()
    Image.fromarray(tiny.drawing(0, width=140).image).save(photos / "a.jpg")
    datasets = ["--data", str(kit.renders), "--on", str(kit.real), "--on", str(photos)]
    ran = CliRunner().invoke(app, ["study", str(config), *datasets, "--out", str(out)])
    assert ran.exit_code == 0, ran.exception

    results = json.loads((out / "evaluation/evaluation.json").read_text())
    assert len(results["scores"]) == 9
    for scores in results["scores"].values():
        assert {"mFG", "mIoU"} <= scores["renders:validation"].keys()
        assert {"real:test", "macro", "image-weighted"} == scores["real datasets"].keys()
        assert {"all-pixel confidence", "TTA variance", "tile disagreement", "frames won"} <= scores[
            "greenhouse"
        ].keys()
    gated = {
        name for name, settings in results["settings"].items() if settings["real:test"]["presence_gating"]
    }
    assert gated == {"zero-shot-sam3"}
    confidence = {
        name: scores["greenhouse"]["all-pixel confidence"] for name, scores in results["scores"].items()
    }
    assert len(set(confidence.values())) == 9

    monkeypatch.setattr(
        "tomatoforge.segmentation.ModelSource.build", lambda *_, **__: pytest.fail("loaded again")
    )
    assert run_study(config, out, data=[kit.renders], on=[kit.real, photos]).scores == results["scores"]


def test_the_small_study_has_both_methods_their_blends_and_a_baseline():
    small = STUDY_PRESETS.load("small-study")
    recipes = [study._recipe(small, entry) for entry in small.entries.values() if entry.train]
    assert [(each.model, each.method) for each in recipes] == [
        ("compact", "lora"),
        ("compact", "full"),
        ("deeplabv3plus", "full"),
    ]
    assert [entry.blend for entry in small.entries.values() if entry.blend] == ["lora", "full"]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("models.lora=null", "wise-lora blends 'lora', which is not trained"),
        ("models.lora.model=sam3", "exactly one of"),
        ("models.full.training.stepz=3", "did you mean 'steps'"),
        ("models.full.inference.windw=3", "did you mean 'window'"),
        ("real=[/no/such/photos]", "does not exist"),
        ("data=[]", "nothing to train on"),
    ],
)
def test_mistakes_are_found_before_any_training(kit, tmp_path, override, message):
    with pytest.raises(TomatoforgeError, match=message):
        run_study("small-study", tmp_path / "out", overrides=[f"data=['{kit.renders}']", override])
    assert not (tmp_path / "out").exists()
