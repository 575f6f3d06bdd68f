import shutil

import numpy as np
import pytest

from tests.segmentation.tiny import drawing
from tomatoforge.core.classes import FRUIT, LEAF
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets import write_dataset
from tomatoforge.generator import SCENE_PRESETS
from tomatoforge.generator.embedded.frames import render_scene
from tomatoforge.segmentation import find_model, load_predictor


@pytest.mark.parametrize("name", ["tomato", "trunks"])
def test_a_ready_model_is_small_and_saw_no_real_photo(name):
    model = find_model(name)
    assert sum(file.stat().st_size for file in model.folder.iterdir()) < 10e6
    assert model.record.data
    assert all(used.synthetic for used in model.record.data)


def test_no_folder_takes_a_ready_models_place_unasked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ready = find_model("tomato").folder
    write_dataset("tomato", {"train": [drawing(0)]})
    assert find_model("tomato").folder == ready
    shutil.copytree(ready, "trunks")
    with pytest.raises(TomatoforgeError, match=r"give \./trunks for the folder"):
        find_model("trunks")
    assert find_model("./trunks").folder == tmp_path / "trunks"


def test_the_ready_model_segments_a_scene_that_it_has_not_seen():
    """With the real backbone, which is downloaded."""
    views = dict.fromkeys(("aisle", "along", "overview", "macro"), 0)
    scene = {"crop.plants": ["truss"], "crop.pool": 3, "crop.days": 120, "camera.views": views}
    frames = list(render_scene(SCENE_PRESETS.load(None, scene | {"size": (400, 300)}), 77, 0, 2))
    predict = load_predictor()
    found, true = np.array([(predict(frame.image).semantic, frame.semantic) for frame in frames]).swapaxes(
        0, 1
    )
    for organ in (LEAF, FRUIT):
        assert ((found == organ) & (true == organ)).sum() / ((found == organ) | (true == organ)).sum() > 0.6
