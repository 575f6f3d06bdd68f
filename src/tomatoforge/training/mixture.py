"""The data of one run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tomatoforge.core.classes import ClassTable
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets import Dataset, dataset_splits, open_dataset
from tomatoforge.evaluation import data
from tomatoforge.evaluation.data import DatasetLike
from tomatoforge.evaluation.detection import true_stage
from tomatoforge.segmentation.record import DataUsed
from tomatoforge.segmentation.trees import NearestRow
from tomatoforge.training.settings import TrainingSettings

_VALIDATION_FRAMES = 16
_SAMPLED_FRAMES = 16


@dataclass(frozen=True)
class Mixture:
    labelled: tuple[Dataset, ...]
    shares: tuple[float, ...]
    unlabelled: Dataset | None
    checked: Dataset | None  # scored during the run
    chooses: bool  # whether `checked` is a development set, which picks the checkpoint

    @property
    def frames(self) -> int:
        return sum(map(len, self.labelled))

    def classes(self, known: ClassTable = ()) -> ClassTable:
        return tuple(
            dict.fromkeys((*(known or ["background"]), *(n for d in self.labelled for n in d.classes[1:])))
        )

    def labels(self, name: str) -> bool:
        return any(name in dataset.labelled for dataset in self.labelled)

    def with_single_fruit(self) -> list[Dataset]:
        return [each for each in self.labelled if "fruit" in each.objects and "fruit" in each.labelled]

    def has_ripeness(self) -> bool:
        samples = [data.limited(dataset, _SAMPLED_FRAMES) for dataset in self.with_single_fruit()]
        return any(true_stage(label) for sample in samples for frame in sample for label in frame.fruit)

    def uses(self) -> list[tuple[Any, Dataset]]:
        uses = [("training", dataset) for dataset in self.labelled]
        uses += [("self-training", self.unlabelled)] if self.unlabelled else []
        return uses + ([("choosing the checkpoint", self.checked)] if self.checked and self.chooses else [])

    def used(self) -> list[DataUsed]:
        return [
            DataUsed(name=d.name, split=d.split, frames=len(d), synthetic=d.synthetic, use=use, terms=d.terms)
            for use, d in self.uses()
        ]

    def fingerprint(self) -> dict[str, str]:
        """A development set is read whole, so that a damaged photo shows now and not at the first check."""
        return {
            f"{place} ({use})": f"{len(dataset)} frames with digest "
            + data.digest(dataset, None if dataset is self.checked else _SAMPLED_FRAMES)
            for place, (use, dataset) in enumerate(self.uses(), 1)
        }


def open_mixture(
    datasets: Sequence[DatasetLike],
    develop: DatasetLike | None,
    unlabelled: DatasetLike | None,
    settings: TrainingSettings,
) -> Mixture:
    if not datasets:
        raise TomatoforgeError("training needs at least one labelled dataset")
    for key in ("weights", "frames"):
        if len(getattr(settings, key)) not in (0, len(datasets)):
            raise TomatoforgeError(f"{key}: give one value for each of the {len(datasets)} datasets")
    limits = settings.frames or [None] * len(datasets)
    labelled = tuple(
        data.limited(_with_masks(data.open_for(name, data.FOR_TRAINING)), limit)
        for name, limit in zip(datasets, limits, strict=True)
    )
    pool = None
    if unlabelled is not None:
        pool = data.limited(data.open_for(unlabelled, data.FOR_TRAINING), settings.self_training.photos)
    if develop is None:
        checked = _validation(datasets, labelled) if settings.checks else None
        checked = checked and data.limited(checked, settings.check_frames or _VALIDATION_FRAMES)
    else:
        if not settings.checks:
            raise TomatoforgeError("checks: a development set needs at least 1")
        checked = data.limited(
            _held_out(data.open_for(develop, data.FOR_CHOOSING), labelled), settings.check_frames
        )
    shares = settings.weights or tuple(float(len(dataset)) for dataset in labelled)
    if settings.nearest_row:
        labelled, checked = tuple(map(_as_a_row, labelled)), checked and _as_a_row(checked)
    return Mixture(labelled, shares, pool, checked, develop is not None)


def _as_a_row(dataset: Dataset) -> Dataset:
    return NearestRow(dataset) if "trunk" in dataset.labelled else dataset


def _with_masks(dataset: Dataset) -> Dataset:
    if not dataset.labelled:
        raise TomatoforgeError(f"{dataset.name} has no masks; give photos without labels as --unlabelled")
    if not len(dataset):
        raise TomatoforgeError(f"{data.title(dataset)} has no frames")
    return dataset


def _validation(names: Sequence[DatasetLike], labelled: Sequence[Dataset]) -> Dataset | None:
    for name, dataset in zip(names, labelled, strict=True):
        if (
            not isinstance(name, Dataset)
            and dataset.split == "train"
            and "validation" in dataset_splits(name)
        ):
            return open_dataset(name, "validation")
    return None


def _held_out(development: Dataset, labelled: Sequence[Dataset]) -> Dataset:
    """Without the frames that are trained on."""
    same = [d for d in labelled if (d.name, d.synthetic) == (development.name, development.synthetic)]
    seen = {frame for dataset in same if dataset.split == development.split for frame in dataset.ids}
    kept = [index for index, frame in enumerate(_with_masks(development).ids) if frame not in seen]
    if not kept:
        raise TomatoforgeError(
            f"{data.title(development)} is trained on, so it cannot be the development set"
        )
    return data.Subset(development, kept)
