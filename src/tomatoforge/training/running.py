"""A training run from its names to its model folder."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tomatoforge import __version__
from tomatoforge.core.errors import TomatoforgeError, require_extra
from tomatoforge.core.files import atomic_path, claim_folder, write_json
from tomatoforge.core.settings import Overrides, differences
from tomatoforge.datasets.manifest import read_description
from tomatoforge.evaluation.data import DatasetLike, title
from tomatoforge.segmentation import find_model
from tomatoforge.segmentation.record import RECORD_FILE, Method
from tomatoforge.training.mixture import open_mixture
from tomatoforge.training.settings import FREE_ON_RESUME, TRAINING_PRESETS, TrainingSettings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RUN_FILE = "training.json"


@dataclass(frozen=True)
class Training:
    folder: Path  # the model
    losses: list[float]  # of each step
    checked_on: str | None
    checks: dict[int, dict[str, float]]  # by steps done: each class's IoU, and mFG
    chosen_step: int

    @property
    def scores(self) -> dict[str, float]:
        return self.checks.get(self.chosen_step, {})

    def curve(self) -> "Figure":
        """The loss, and beside it the checks."""
        from matplotlib.figure import Figure

        figure = Figure((9 if self.checks else 4.5, 3.2), layout="constrained")
        axes = figure.subplots(1, 1 + bool(self.checks), squeeze=False)[0]
        parts = np.array_split(np.arange(len(self.losses)), min(60, len(self.losses)))
        axes[0].plot(
            [part.mean() + 1 for part in parts], [np.take(self.losses, part).mean() for part in parts]
        )
        axes[0].set(xlabel="step", ylabel="loss", ylim=(0, None))
        if self.checks:
            for name in self.scores:
                axes[1].plot(
                    list(self.checks), [s.get(name, np.nan) for s in self.checks.values()], "o-", label=name
                )
            axes[1].set(xlabel="step", ylabel="IoU", ylim=(0, 1))
            axes[1].set_title(str(self.checked_on), parse_math=False)
            axes[1].legend(fontsize="small", ncols=2)
        return figure


def recipe(
    model: str | Path | None = None,
    method: Method | None = None,
    config: TrainingSettings | str | Path | None = None,
    overrides: Overrides = (),
) -> TrainingSettings:
    """Settings from `config`, or else from the preset for this model's family and method."""
    given = {key: str(value) for key, value in {"model": model, "method": method}.items() if value}
    if config is None:
        asked = TRAINING_PRESETS.load(TRAINING_PRESETS.load(None, overrides), given)
        source = find_model(model or asked.model)
        family = source.record.family
        config = f"{family}-{asked.method}" if family in ("compact", "sam3") else family
        if config == "compact-lora" and source.folder is not None:
            config = "compact-adapt"
    settings = TRAINING_PRESETS.load(TRAINING_PRESETS.load(config, overrides), given)
    keys = (
        overrides
        if isinstance(overrides, Mapping)
        else [text.partition("=")[0].strip() for text in overrides]
    )
    return (
        settings.model_copy(update={"steps": None}) if "epochs" in keys and "steps" not in keys else settings
    )


def train(
    datasets: DatasetLike | Sequence[DatasetLike],
    out: str | Path,
    model: str | Path | None = None,
    method: Method | None = None,
    *,
    steps: int | None = None,
    develop: DatasetLike | None = None,
    unlabelled: DatasetLike | None = None,
    config: TrainingSettings | str | Path | None = None,
    overrides: Overrides = (),
) -> Training:
    """Train on each dataset's train split, and make `out` a model folder.

    The checkpoint that scores best on `develop` is kept, or else the last. `unlabelled` photos are
    self-trained on. Running again resumes, or returns the finished run.
    """
    out, settings = Path(out), recipe(model, method, config, overrides)
    if steps is not None:
        settings = TRAINING_PRESETS.load(settings, {"steps": steps})
    source = find_model(model or settings.model)
    if source.folder and source.folder.resolve() == out.resolve():
        raise TomatoforgeError(f"{out} is the model to start from; give another folder for the new one")
    mixture = open_mixture(
        [datasets] if isinstance(datasets, DatasetLike) else datasets, develop, unlabelled, settings
    )
    require_extra("train", "torch", "transformers", "peft", "accelerate", "tensorboard")
    from tomatoforge.training.checkpoints import CHECKPOINT_FILE
    from tomatoforge.training.preparation import prepare_model
    from tomatoforge.training.trainer import WORKING_FOLDER, Trainer, start_accelerator

    accelerator = start_accelerator()
    run: dict[str, Any] = {
        "model": source.digest(),
        "data": mixture.fingerprint(),
        "processes": accelerator.num_processes,
        "settings": settings.model_dump(mode="json", exclude={"model", *FREE_ON_RESUME}),
    }
    claim_folder(out, RUN_FILE)
    earlier = read_description(out, RUN_FILE) if (out / RUN_FILE).is_file() else {}
    finished = "result" in earlier and (out / RECORD_FILE).is_file()
    if finished:
        run["processes"] = earlier["processes"]
    # A run that saved nothing, such as one that ran out of memory, may start afresh with other settings.
    changes = list(differences({key: earlier.get(key) for key in run}, run))
    if changes and (finished or (out / CHECKPOINT_FILE).is_file()):
        raise TomatoforgeError(f"{out} holds another run ({'; '.join(changes)}); give a new folder")
    if not finished:
        segmenter = prepare_model(source, settings, mixture)
        trainer = Trainer(accelerator, segmenter, source.folder is None, mixture, settings, out)
        accelerator.wait_for_everyone()
        if accelerator.is_main_process:
            write_json(out / RUN_FILE, {"version": __version__, **run})
            if not (out / CHECKPOINT_FILE).is_file():
                shutil.rmtree(out / WORKING_FOLDER, ignore_errors=True)
        accelerator.wait_for_everyone()
        done = trainer.run()
        if accelerator.is_main_process:
            result = {
                "checked_on": mixture.checked and title(mixture.checked),
                "checks": dict(done.checks),
                "chosen_step": done.best_step or done.step,
                "losses": done.losses,
            }
            write_json(out / RUN_FILE, {"version": __version__, **run, "result": result})
            segmenter.save(out)
            with atomic_path(out / "curve.png") as path:
                read_training(out).curve().savefig(path, format="png")
            for leftover in (
                out / CHECKPOINT_FILE,
                *out.glob(f".{CHECKPOINT_FILE}.*"),
            ):  # a kill may leave half
                leftover.unlink(missing_ok=True)
            shutil.rmtree(out / WORKING_FOLDER, ignore_errors=True)
        accelerator.wait_for_everyone()
    return read_training(out)


def read_training(folder: Path) -> Training:
    result = read_description(folder, RUN_FILE)["result"]
    checks = {int(step): scores for step, scores in result["checks"].items()}
    return Training(folder, result["losses"], result["checked_on"], checks, result["chosen_step"])
