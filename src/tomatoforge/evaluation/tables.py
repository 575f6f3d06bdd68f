"""The paper's tables, with intervals and paired tests."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from tomatoforge.datasets import Dataset
from tomatoforge.evaluation import detection, overlap
from tomatoforge.evaluation.scoring import Run
from tomatoforge.evaluation.statistics import Estimate, estimate, paired_p_value, resampling

Resampled = dict[str, NDArray[np.float64]]  # by measure: its value for each row of `resampling`
Runs = Mapping[str, Run]  # by model

ALL_REAL = "real datasets"


@dataclass(frozen=True)
class Table:
    kind: str  # "iou", "fruit iou", "single fruit", "label-free", "trees" or "trunks"
    dataset: str
    title: str
    rows: dict[str, dict[str, Estimate | None]]  # by model and measure
    counts: dict[str, dict[str, int]] = field(default_factory=dict)  # by measure and model

    @property
    def columns(self) -> list[str]:
        names = dict.fromkeys(name for row in self.rows.values() for name in row)
        return [name for name in names if any(row.get(name) for row in self.rows.values())]


@dataclass(frozen=True)
class Comparison:
    dataset: str
    measure: str
    first: str
    second: str
    difference: Estimate  # first − second
    p_value: float


def tabulate(
    datasets: Mapping[str, Dataset], runs: Mapping[str, Runs]
) -> tuple[list[Table], list[Comparison]]:
    """`runs` is by dataset and model."""
    tables: list[Table] = []
    comparisons: list[Comparison] = []
    fruit_ious: dict[str, dict[str, NDArray[np.float64]]] = {}
    for name, dataset in datasets.items():
        weights, size = resampling(len(dataset), name), f"{name}, {len(dataset)} frames"
        if dataset.labelled:
            classes = overlap.scored_classes(dataset)
            counts = {m: np.array([frame.counts for frame in run.frames]) for m, run in runs[name].items()}
            ious = {m: overlap.summary(np.tensordot(weights, each, 1), classes) for m, each in counts.items()}
            tables.append(Table("iou", name, f"IoU on {size}", _estimates(ious)))
            comparisons += _comparisons(name, classes, counts, ious)
            if "fruit" in classes and not dataset.synthetic:
                fruit_ious[name] = {model: scores["fruit"] for model, scores in ious.items()}
        fruit = {m: [frame.fruit for frame in run.frames if frame.fruit] for m, run in runs[name].items()}
        if found := {model: detection.summary(each, weights) for model, each in fruit.items() if each}:
            tables.append(Table("single fruit", name, f"Single fruit on {size}", _estimates(found)))
        measures = {m: [f.measures for f in run.frames if f.measures] for m, run in runs[name].items()}
        if all(measures.values()):
            pooled = {model: _pooled(each, weights) for model, each in measures.items()}
            wins = {"frames won": _frames_won(measures)} if len(measures) > 1 else {}
            tables.append(
                Table("label-free", name, f"Label-free measures on {size}", _estimates(pooled), wins)
            )
    if fruit_ious:
        tables.insert(0, _fruit_table(fruit_ious, [len(datasets[name]) for name in fruit_ious]))
    return tables, comparisons


def _estimates(by_model: Mapping[str, Resampled]) -> dict[str, dict[str, Estimate | None]]:
    return {
        model: {name: estimate(values) for name, values in row.items()} for model, row in by_model.items()
    }


def _fruit_table(ious: Mapping[str, Mapping[str, NDArray[np.float64]]], sizes: list[int]) -> Table:
    rows = {}
    for model in next(iter(ious.values())):
        row = {dataset: by_model[model] for dataset, by_model in ious.items()}
        rows[model] = row | overlap.dataset_averages(row.values(), sizes)
    return Table("fruit iou", ALL_REAL, "Fruit IoU on real photos", _estimates(rows))


def _comparisons(
    dataset: str,
    classes: Sequence[str],
    counts: Mapping[str, NDArray[np.int64]],
    ious: Mapping[str, Resampled],
) -> Iterator[Comparison]:
    for first, second in combinations(counts, 2):
        if difference := estimate(ious[first]["mFG"] - ious[second]["mFG"]):
            p = paired_p_value(
                counts[first], counts[second], lambda sums: overlap.summary(sums, classes)["mFG"]
            )
            yield Comparison(
                dataset, classes[0] if len(classes) == 1 else "mFG", first, second, difference, p
            )


def _pooled(frames: Sequence[Mapping[str, Sequence[float]]], weights: NDArray[np.float64]) -> Resampled:
    sums = {name: weights @ np.array([frame[name] for frame in frames]) for name in frames[0]}
    with np.errstate(invalid="ignore"):
        return {name: pair[:, 0] / pair[:, 1] for name, pair in sums.items()}


def _frames_won(measures: Mapping[str, Sequence[Mapping[str, Sequence[float]]]]) -> dict[str, int]:
    """How often each model alone has the highest all-pixel confidence."""
    ratios = np.array([[frame["all-pixel confidence"] for frame in each] for each in measures.values()])
    confidence = ratios[..., 0] / ratios[..., 1]
    best = confidence == confidence.max(0)
    return dict(zip(measures, (best & (best.sum(0) == 1)).sum(1).tolist(), strict=True))
