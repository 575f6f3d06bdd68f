"""Scoring ways to separate trees on datasets with a mask for each tree."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from tomatoforge import __version__
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.files import write_csv, write_text
from tomatoforge.core.pages import picture_uri, write_page
from tomatoforge.core.progress import progress
from tomatoforge.core.settings import Overrides
from tomatoforge.datasets import Dataset, Frame
from tomatoforge.datasets.threads import ordered_map
from tomatoforge.evaluation import data
from tomatoforge.evaluation.outcome import Contender, Evaluation, begin
from tomatoforge.evaluation.report import table_parts, write_tables
from tomatoforge.evaluation.scoring import PICTURE_SIDE, example_indices
from tomatoforge.evaluation.trees.contenders import Answer, TreeContender, open_contender, short_name
from tomatoforge.evaluation.trees.metrics import tree_scores, trunk_scores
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
    write_tables(out, tables, comparisons)
    rows = (
        [dataset, name, frame.id, frame.site, measure, value]
        for dataset, by_name in scored.items()
        for name, frames in by_name.items()
        for frame in frames
        for measure, value in frame.measures.items()
    )
    write_csv(out / "frames.csv", ["dataset", "model", "frame", "site", "measure", "value"], rows)
    galleries = [_gallery(name, dataset, scored[name]) for name, dataset in datasets.items()]
    page = table_parts(tables, comparisons) | {"notes": (), "galleries": galleries, "of_trees": True}
    write_page(out / "index.html", "tomatoforge.evaluation", "evaluation.html", **page)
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
            truth, digest = truth_of(frame, dataset), _digest(frame)
            for name, contender in contenders.items():
                key = hashlib.sha256(repr((__version__, contender.identity, digest)).encode()).hexdigest()
                if not (kept := out / ".scored" / f"{key[:24]}.json").is_file():
                    scores = _frame_scores(frame, truth, contender.answer(frame, dataset.classes))
                    write_text(kept, json.dumps(asdict(scores)))
                scored[name].append(FrameScores.from_json(json.loads(kept.read_bytes())))
            advance(1)
    return scored


def _digest(frame: Frame) -> str:
    state = hashlib.sha256(repr((frame.id, frame.site, frame.plants)).encode())
    for array in (frame.image, frame.semantic, frame.plant_instance, frame.depth):
        state.update(b"" if array is None else np.ascontiguousarray(array).data)
    return state.hexdigest()


def _frame_scores(frame: Frame, truth: Truth, answer: Answer) -> FrameScores:
    ids = np.zeros(frame.image.shape[:2], np.uint16)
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


def _gallery(name: str, dataset: Dataset, scored: Scored) -> dict[str, Any]:
    def row(index: int, models: Sequence[str]) -> list[tuple[str, str]]:
        frame = dataset.read(index, ("semantic", "plant_instance"))
        labels = picture_uri(painted_trees(frame.image, truth_of(frame, dataset).trees.ids, PICTURE_SIDE))
        return [(f"{frame.id}: labels", labels), *((model, scored[model][index].picture) for model in models)]

    def worst(frames: Sequence[FrameScores]) -> list[int]:
        dice = np.array([f.measures.get("Dice", f.measures.get("trunk Dice")) for f in frames], np.float64)
        return np.argsort(dice)[:3].tolist()

    return {
        "name": name,
        "terms": dataset.terms,
        "classes": (),
        "examples": [row(index, list(scored)) for index in example_indices(len(dataset))],
        "worst": {
            model: [row(index, [model]) for index in worst(frames)] for model, frames in scored.items()
        },
    }
