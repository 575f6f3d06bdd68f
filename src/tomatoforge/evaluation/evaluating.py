"""Scoring several models on several datasets."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.settings import Overrides
from tomatoforge.datasets import Dataset
from tomatoforge.evaluation import data
from tomatoforge.evaluation.data import DatasetLike
from tomatoforge.evaluation.outcome import Contender, Evaluation, begin, remembered
from tomatoforge.evaluation.report import write_report
from tomatoforge.evaluation.scoring import Run, score
from tomatoforge.evaluation.tables import tabulate
from tomatoforge.evaluation.trees import evaluate_trees, names_trees
from tomatoforge.segmentation import (
    INFERENCE_PRESETS,
    InferenceSettings,
    ModelSource,
    find_model,
    load_predictor,
)


def evaluate(
    models: str | Path | Sequence[str | Path | Contender],
    datasets: DatasetLike | Sequence[DatasetLike],
    out: str | Path,
    *,
    frames: int | None = None,
    label_free: bool = False,
    config: InferenceSettings | str | Path | None = None,
    overrides: Overrides = (),
) -> Evaluation:
    """Score each model on each dataset's test split (else validation), and write tables and a page.

    Photos without labels get the label-free measures; `label_free` adds them for the other datasets.
    `frames` limits each dataset. What an earlier run into `out` scored is kept if nothing has changed.
    `trees[:CONFIG][@SAM]`, `masks:PATH` and `trunks:PATH` are scored on single trees and their trunks.
    """
    out, given = Path(out), [models] if isinstance(models, str | Path) else models
    named = [model if isinstance(model, Contender) else Contender("", model) for model in given]
    listed = [datasets] if isinstance(datasets, DatasetLike) else datasets
    if not named or not listed or (frames is not None and frames < 1):
        raise TomatoforgeError("an evaluation needs at least one model, one dataset and one frame")
    parts = [data.limited(data.open_for(dataset, data.FOR_REPORTING), frames) for dataset in listed]
    opened = dict(zip(data.distinct([data.title(dataset) for dataset in parts]), parts, strict=True))
    if any(names_trees(each.model) for each in named):
        if isinstance(config, InferenceSettings):
            raise TomatoforgeError("config: single trees take the settings of `trees`")
        return evaluate_trees(named, opened, out, config, overrides)
    contenders = _contenders(named, INFERENCE_PRESETS.load(config, overrides))
    begin(out)

    digests = {name: data.digest(dataset) for name, dataset in opened.items()}
    runs: dict[str, dict[str, Run]] = {name: {} for name in opened}
    for model, (source, settings) in contenders.items():
        for name, run in _runs(model, source, settings, opened, digests, label_free, out):
            runs[name][model] = run

    tables, comparisons = tabulate(opened, runs)
    notes = tuple(_seen_before({model: source for model, (source, _) in contenders.items()}, opened))
    evaluation = Evaluation(out, tuple(tables), tuple(comparisons), notes)
    write_report(out, opened, runs, tables, comparisons, notes)
    evaluation.write(
        datasets={name: {"frames": len(each), "digest": digests[name]} for name, each in opened.items()},
        settings={model: {name: runs[name][model].settings for name in opened} for model in contenders},
    )
    return evaluation


def _runs(
    model: str,
    source: ModelSource,
    settings: InferenceSettings,
    datasets: Mapping[str, Dataset],
    digests: Mapping[str, str],
    label_free: bool,
    out: Path,
) -> Iterator[tuple[str, Run]]:
    """One model on each dataset. It is loaded only if something is left to score."""
    predictor = cache(partial(load_predictor, source, settings))
    identity = (source.digest(), settings.model_dump_json(), label_free)

    def work(dataset: Dataset) -> Run:
        return score(model, predictor(), dataset, label_free)

    for name, dataset in datasets.items():
        yield name, Run.from_json(remembered(out, (identity, digests[name]), partial(work, dataset)))


def _contenders(
    models: Sequence[Contender], shared: InferenceSettings
) -> dict[str, tuple[ModelSource, InferenceSettings]]:
    names, found = [], []
    for contender in models:
        source = find_model(contender.model)
        source.require_usable()
        names.append(contender.name or source.name)
        found.append((source, INFERENCE_PRESETS.load(shared, contender.overrides)))
    return dict(zip(data.distinct(names), found, strict=True))


def _seen_before(models: Mapping[str, ModelSource], datasets: Mapping[str, Dataset]) -> Iterator[str]:
    for model, source in models.items():
        for used in source.record.data:
            for name, dataset in datasets.items():
                if (used.name, used.split) == (dataset.name, dataset.split):
                    yield f"{model} used {name} for {used.use}, so its score there is optimistic."
