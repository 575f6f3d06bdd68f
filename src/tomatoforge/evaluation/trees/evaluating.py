"""Scoring ways to separate trees on datasets with a mask for each tree."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from tomatoforge.core.classes import ClassTable
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.pages import picture_uri
from tomatoforge.core.progress import progress
from tomatoforge.core.settings import Overrides
from tomatoforge.core.threads import ordered_map
from tomatoforge.datasets import Dataset, Frame
from tomatoforge.evaluation import data
from tomatoforge.evaluation.outcome import Contender, Evaluation, begin, remembered
from tomatoforge.evaluation.scoring import PICTURE_SIDE
from tomatoforge.evaluation.trees.contenders import TreeContender, open_contender, short_name
from tomatoforge.evaluation.trees.metrics import tree_scores, trunk_scores
from tomatoforge.evaluation.trees.report import write_report
from tomatoforge.evaluation.trees.tables import FrameScores, Scored, t_tests, tabulate
from tomatoforge.evaluation.trees.truth import Truth, truth_of
from tomatoforge.segmentation.trees import network_cache, painted_trees


def evaluate_trees(
    models: Sequence[Contender],
    datasets: Mapping[str, Dataset],
    out: Path,
    config: str | Path | None = None,
    overrides: Overrides = (),
) -> Evaluation:
    """`evaluate` for contenders that `names_trees`. Each frame's scores are kept, so that a run resumes."""
    for name, dataset in datasets.items():
        if "plant" not in dataset.objects and "trunk" not in dataset.labelled:
            raise TomatoforgeError(f"{name} has no masks of single trees or of trunks")
    networks, names = network_cache(), data.distinct([m.name or short_name(str(m.model)) for m in models])
    contenders = {
        name: open_contender(str(each.model), config, [overrides, each.overrides], networks)
        for name, each in zip(names, models, strict=True)
    }
    begin(out)
    scored = {name: _score(name, dataset, contenders, out) for name, dataset in datasets.items()}
    tables = [table for name in datasets for table in tabulate(name, scored[name])]
    if not tables:
        raise TomatoforgeError("no frame has a mask of a tree or a trunk that these contenders look for")
    comparisons = [each for name in datasets for each in t_tests(name, scored[name])]
    write_report(out, datasets, scored, tables, comparisons)
    evaluation = Evaluation(out, tuple(tables), tuple(comparisons), ())
    evaluation.write(
        datasets={name: {"frames": len(dataset)} for name, dataset in datasets.items()},
        settings={name: contender.identity for name, contender in contenders.items()},
    )
    return evaluation


def _score(title: str, dataset: Dataset, contenders: Mapping[str, TreeContender], out: Path) -> Scored:
    """A frame at a time, so that contenders with the same SAM share its encoding."""
    scored: dict[str, list[FrameScores]] = {name: [] for name in contenders}
    with progress(f"Scoring on {title}", len(dataset)) as advance:
        for frame in ordered_map(dataset.read, range(len(dataset))):
            truth = truth_of(frame, dataset)
            described = (frame.id, frame.site, frame.plants, dataset.classes, dataset.labelled)
            digest = data.content_digest(
                described, frame.image, frame.semantic, frame.plant_instance, frame.depth
            )
            for name, contender in contenders.items():
                work = partial(_frame_scores, frame, dataset.classes, truth, contender)
                scored[name].append(
                    FrameScores.from_json(remembered(out, (contender.identity, digest), work))
                )
            advance(1)
    return scored


def _frame_scores(frame: Frame, classes: ClassTable, truth: Truth, contender: TreeContender) -> FrameScores:
    answer, ids = contender.answer(frame, classes), np.zeros(frame.image.shape[:2], np.uint16)
    shown = [each.mask for each in answer.trunks or ()] if answer.trees is None else answer.trees
    for number, mask in enumerate(shown, 1):
        ids[mask] = number
    trunks = None
    if truth.trunks and answer.trunks is not None:
        trunks = trunk_scores(truth.trunks, answer.trunks, answer.least_score)
    return FrameScores(
        frame.id,
        frame.site,
        None if answer.trees is None else tree_scores(truth.trees, answer.trees),
        trunks,
        picture_uri(painted_trees(frame.image, ids, PICTURE_SIDE)),
    )
