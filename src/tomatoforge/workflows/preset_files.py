"""Any stage's preset as a commented YAML file to edit."""

from typing import Any

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.settings import Overrides, Presets, commented_yaml, suggestion
from tomatoforge.generator import SCENE_PRESETS
from tomatoforge.lsystem import PLANT_PRESETS
from tomatoforge.segmentation import INFERENCE_PRESETS
from tomatoforge.segmentation.trees import TREE_PRESETS
from tomatoforge.training import TRAINING_PRESETS
from tomatoforge.workflows.demo import DEMO_PRESETS
from tomatoforge.workflows.study import STUDY_PRESETS

# By the command that takes them.
PRESETS: dict[str, Presets[Any]] = {
    "generate": SCENE_PRESETS,
    "grow": PLANT_PRESETS,
    "train": TRAINING_PRESETS,
    "segment": INFERENCE_PRESETS,
    "trees": TREE_PRESETS,
    "study": STUDY_PRESETS,
    "demo": DEMO_PRESETS,
}


def config(preset: str, overrides: Overrides = ()) -> str:
    for command, presets in PRESETS.items():
        if preset in presets.names():
            heading = (
                f"# For `tomatoforge {command}`. A [low, high] range is drawn from; one number fixes it."
            )
            return f"{heading}\n{commented_yaml(presets.load(preset, overrides))}\n"
    names = [name for presets in PRESETS.values() for name in presets.names()]
    raise TomatoforgeError(f"unknown preset '{preset}'{suggestion(preset, names)}")
