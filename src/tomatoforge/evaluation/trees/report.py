"""An evaluation of trees as CSV, Markdown and a page."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tomatoforge.core.files import write_csv
from tomatoforge.core.pages import picture_uri, write_page
from tomatoforge.datasets import Dataset
from tomatoforge.evaluation.report import table_parts, write_tables
from tomatoforge.evaluation.scoring import PICTURE_SIDE, example_indices
from tomatoforge.evaluation.tables import Comparison, Table
from tomatoforge.evaluation.trees.tables import FrameScores, Scored
from tomatoforge.evaluation.trees.truth import truth_of
from tomatoforge.segmentation.trees import painted_trees


def write_report(
    out: Path,
    datasets: Mapping[str, Dataset],
    scored: Mapping[str, Scored],
    tables: Sequence[Table],
    comparisons: Sequence[Comparison],
) -> None:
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
