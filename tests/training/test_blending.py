import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from tests.segmentation.tiny import drawing
from tomatoforge.cli.main import app
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.segmentation import InferenceSettings, find_model, load_predictor
from tomatoforge.training import blend, sweep, train
from tomatoforge.training.running import read_training


def maps(model):
    return load_predictor(model, InferenceSettings(precision="fp32", single_fruit=False))(
        drawing(0).image
    ).probabilities


@pytest.mark.parametrize("preset", ["sam3-lora", "sam3-full"])
def test_sam3_blends_are_the_formula_and_reproduce_the_ends(kit, tmp_path, preset):
    tuned = kit.trained(preset)
    base, end = (load_predictor(folder).model.state_dict() for folder in (kit.sam3, tuned))
    blended = find_model(blend(tuned, tmp_path / "default"))
    assert (blended.record.weights, blended.record.alpha, blended.record.scores) == ("whole", 0.75, {})
    expected = {name: 0.25 * base[name] + 0.75 * end[name] for name in base}
    torch.testing.assert_close(blended.build().state_dict(), expected, atol=1e-6, rtol=0)
    assert np.array_equal(maps(blend(tuned, tmp_path / "1", 1)), maps(tuned))
    assert np.array_equal(maps(blend(tuned, tmp_path / "0", 0))[2:], maps(kit.sam3)[2:])


@pytest.mark.parametrize("preset", ["compact-lora", "compact-full"])
def test_compact_blends_towards_its_head_only_anchor(kit, tmp_path, preset):
    anchor = train(
        kit.renders, tmp_path / "anchor", config=kit.recipe(preset, head_only=1, checks=0), steps=4
    ).folder
    tuned = train(
        kit.renders, tmp_path / "tuned", config=kit.recipe(preset, head_only=0.5, checks=0), steps=8
    ).folder
    assert np.array_equal(maps(blend(tuned, tmp_path / "0", 0)), maps(anchor))
    assert np.array_equal(maps(blend(tuned, tmp_path / "1", 1)), maps(tuned))
    assert not np.allclose(maps(anchor), maps(tuned), atol=1e-3)
    twice = blend(blend(tuned, tmp_path / "half", 0.5), tmp_path / "twice", 0.5)
    np.testing.assert_allclose(maps(twice), maps(blend(tuned, tmp_path / "quarter", 0.25)), atol=1e-5)


def test_a_sweep_ends_at_the_tuned_models_score_and_keeps_off_the_test_split(kit, tmp_path):
    tuned = kit.trained("compact-lora")
    scores = sweep(tuned, [kit.renders, kit.real], tmp_path / "api", [1, 0])
    assert list(scores) == ["renders:validation", "real:train"]
    assert scores["renders:validation"][1]["mFG"] == pytest.approx(
        read_training(tuned).scores["mFG"], abs=0.005
    )
    ran = CliRunner().invoke(
        app, ["sweep", str(tuned), "--on", str(kit.real), "--alpha", "0.5", "--out", str(tmp_path / "c")]
    )
    assert "α = 0.5: 0.9" in ran.stdout
    assert (tmp_path / "c" / "sweep.png").read_bytes().startswith(b"\x89PNG")


def test_blending_refuses_what_makes_no_sense_or_would_lose_a_model(kit, tmp_path):
    tuned = kit.trained("compact-lora")
    blend(tuned, tmp_path / "blend")
    for arguments, message in (
        ((tuned, tmp_path / "new", 1.5), "alpha must be from 0"),
        ((kit.sam3, tmp_path / "new"), "has not been tuned"),
        ((tuned, tuned), "is the model to blend"),
        ((tuned, kit.trained("compact-full")), "already holds other files"),
        ((tuned, tmp_path / "blend", 0.5), "holds another blend"),
    ):
        with pytest.raises(TomatoforgeError, match=message):
            blend(*arguments)
