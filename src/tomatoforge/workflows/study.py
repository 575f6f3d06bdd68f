"""A study: train, blend, evaluate and tabulate a set of models."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from tomatoforge import __version__
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.files import claim_folder, write_json
from tomatoforge.core.settings import Overrides, Presets, Settings, suggestion
from tomatoforge.datasets import Dataset, dataset_splits, open_dataset
from tomatoforge.evaluation import Contender, Evaluation, evaluate
from tomatoforge.evaluation.data import FOR_REPORTING, limited, open_for
from tomatoforge.segmentation import INFERENCE_PRESETS, InferenceSettings, find_model
from tomatoforge.training import TRAINING_PRESETS, TrainingSettings, blend, recipe, train
from tomatoforge.training.blending import DEFAULT_ALPHA

_STUDY_FILE = "study.json"


class Entry(Settings):
    """One model of a study. It has exactly one of `train`, `blend` and `model`."""

    train: str | None = None
    """A training preset or YAML file."""
    training: dict[str, Any] = Field(default_factory=dict)
    """Changes to that recipe."""
    blend: str | None = None
    """The entry whose trained model is blended."""
    alpha: float = Field(DEFAULT_ALPHA, ge=0, le=1)
    model: str | None = None
    """A model to score as it is."""
    inference: dict[str, Any] = Field(default_factory=dict)
    """Changes to the study's inference settings."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if [self.train, self.blend, self.model].count(None) != 2:
            raise ValueError("give exactly one of train, blend and model")
        return self


class StudySettings(Settings):
    data: tuple[str, ...] = ()
    """Datasets to train on. Their validation splits are scored too."""
    real: tuple[str, ...] = ()
    """Datasets of real photos to score on. Folders without labels get the label-free measures."""
    develop: str | None = None
    """Labelled photos on which to choose checkpoints."""
    validation_frames: int | None = Field(None, ge=1)
    """Score only this many frames of each validation split."""
    label_free: bool = False
    """Take the label-free measures on labelled datasets too."""
    training: dict[str, Any] = Field(default_factory=dict)
    """Changes to every recipe."""
    inference: InferenceSettings = InferenceSettings()
    models: dict[Annotated[str, Field(pattern=r"^\w[\w-]*$")], Entry | None] = Field(default_factory=dict)
    """By name: `train: PRESET` with `training` changes, `blend: NAME` with `alpha`, or `model: MODEL`.

    Each may have `inference` changes. Null leaves a model out.
    """

    @property
    def entries(self) -> dict[str, Entry]:
        return {name: entry for name, entry in self.models.items() if entry}

    @model_validator(mode="after")
    def _blends_are_of_trained_entries(self) -> Self:
        trained = [name for name, entry in self.entries.items() if entry.train]
        for name, entry in self.entries.items():
            if entry.blend and entry.blend not in trained:
                raise ValueError(
                    f"{name} blends '{entry.blend}', which is not trained{suggestion(entry.blend, trained)}"
                )
        return self


STUDY_PRESETS = Presets(StudySettings, Path(__file__).parent / "presets" / "studies", "small-study")


def run_study(
    config: StudySettings | str | Path | None,
    out: str | Path,
    *,
    data: Sequence[str | Path] = (),
    on: Sequence[str | Path] = (),
    develop: str | Path | None = None,
    overrides: Overrides = (),
) -> Evaluation:
    """Put the models in `out/models` and the tables in `out/evaluation`, skipping what is finished.

    `data`, `on` and `develop` replace the study's `data`, `real` and `develop`.
    """
    given = {"data": list(map(str, data)), "real": list(map(str, on)), "develop": develop and str(develop)}
    study = STUDY_PRESETS.load(STUDY_PRESETS.load(config, overrides), {k: v for k, v in given.items() if v})
    # All that can be checked is checked before the first hours of training.
    recipes = {name: _recipe(study, entry) for name, entry in study.entries.items() if entry.train}
    for entry in study.entries.values():
        INFERENCE_PRESETS.load(study.inference, entry.inference)
        if entry.model:
            find_model(entry.model).require_usable()
    if not study.entries:
        raise TomatoforgeError("the study has no models")
    if recipes and not study.data:
        raise TomatoforgeError("the study has nothing to train on; give --data DATASET")
    scored = _scored_datasets(study)
    out = Path(out)
    is_main_process = os.environ.get("RANK", "0") == "0"
    if is_main_process:
        claim_folder(out, _STUDY_FILE)
        write_json(out / _STUDY_FILE, {"version": __version__, "settings": study.model_dump(mode="json")})

    for name, settings in recipes.items():
        train(study.data, out / "models" / name, config=settings, develop=study.develop)
    if not is_main_process:
        raise SystemExit  # `accelerate launch` shares only the training
    contenders = []
    for name, entry in study.entries.items():
        if entry.blend:
            blend(out / "models" / entry.blend, out / "models" / name, entry.alpha)
        contenders.append(Contender(name, entry.model or out / "models" / name, entry.inference))
    return evaluate(
        contenders, scored, out / "evaluation", label_free=study.label_free, config=study.inference
    )


def _recipe(study: StudySettings, entry: Entry) -> TrainingSettings:
    settings = recipe(config=TRAINING_PRESETS.load(entry.train), overrides=study.training)
    settings = recipe(config=settings, overrides=entry.training)
    find_model(settings.model)
    return settings


def _scored_datasets(study: StudySettings) -> list[Dataset]:
    validation = [
        open_dataset(name, "validation") for name in study.data if "validation" in dataset_splits(name)
    ]
    scored = [limited(dataset, study.validation_frames) for dataset in validation]
    scored += [open_for(name, FOR_REPORTING) for name in study.real]
    if not scored:
        raise TomatoforgeError("the study has nothing to score on; give --on DATASET")
    return scored
