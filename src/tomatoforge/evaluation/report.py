"""An evaluation as CSV, Markdown and a page."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

from tomatoforge.core.classes import ClassTable
from tomatoforge.core.files import write_csv, write_text
from tomatoforge.core.pages import picture_uri, write_page
from tomatoforge.core.pictures import at_size, colour_classes, overlay, shrink
from tomatoforge.datasets import Dataset
from tomatoforge.evaluation.overlap import iou, scored_classes
from tomatoforge.evaluation.scoring import PICTURE_SIDE, example_indices
from tomatoforge.evaluation.statistics import Estimate
from tomatoforge.evaluation.tables import Comparison, Runs, Table


def cell(estimate: Estimate | None, intervals: bool = True) -> str:
    if estimate is None:
        return "–"
    digits = 4 if 0 < abs(estimate.value) < 0.01 else 3
    value, low, high = (f"{number:.{digits}f}" for number in astuple(estimate))
    return f"{value} ({low} to {high})" if intervals else value


def text_rows(table: Table, intervals: bool = True) -> list[list[str]]:
    """A header and the rows. Label-free tables have many measures, so there the models are the columns."""
    rows = [["Model", *table.columns, *table.counts]]
    for model, row in table.rows.items():
        counts = [str(by_model[model]) for by_model in table.counts.values()]
        rows.append([model, *(cell(row.get(name), intervals) for name in table.columns), *counts])
    if table.kind == "label-free":
        rows[0][0] = "Measure"
        return [list(column) for column in zip(*rows, strict=True)]
    return rows


def markdown(tables: Sequence[Table], intervals: bool = True) -> str:
    parts = []
    for table in tables:
        rows = [[text.replace("|", r"\|") for text in row] for row in text_rows(table, intervals)]
        widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        lines = ("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
        parts.append("\n".join([table.title, "", *lines]))
    return "\n\n".join(parts)


def write_tables(out: Path, tables: Sequence[Table], comparisons: Sequence[Comparison]) -> None:
    write_csv(
        out / "scores.csv",
        ["table", "dataset", "model", "measure", "value", "low", "high"],
        _score_rows(tables),
    )
    write_csv(
        out / "comparisons.csv",
        ["dataset", "measure", "first", "second", "difference", "low", "high", "p_value"],
        ([c.dataset, c.measure, c.first, c.second, *astuple(c.difference), c.p_value] for c in comparisons),
    )
    write_text(out / "tables.md", markdown(tables) + "\n")


def table_parts(tables: Sequence[Table], comparisons: Sequence[Comparison]) -> dict[str, Any]:
    """For the page."""
    return {
        "tables": [(table.title, text_rows(table)) for table in tables],
        "comparisons": [(comparison, cell(comparison.difference)) for comparison in comparisons],
    }


def write_report(
    out: Path,
    datasets: Mapping[str, Dataset],
    runs: Mapping[str, Runs],
    tables: Sequence[Table],
    comparisons: Sequence[Comparison],
    notes: Sequence[str],
) -> None:
    write_tables(out, tables, comparisons)
    write_csv(
        out / "frames.csv",
        ["dataset", "model", "frame", "class", "tp", "fp", "fn", "iou"],
        _frame_rows(datasets, runs),
    )
    write_page(
        out / "index.html",
        "tomatoforge.evaluation",
        "evaluation.html",
        notes=notes,
        of_trees=False,
        **table_parts(tables, comparisons),
        galleries=[_gallery(name, dataset, runs[name]) for name, dataset in datasets.items()],
    )


def _score_rows(tables: Sequence[Table]) -> Iterator[Sequence[object]]:
    for table in tables:
        for model, row in table.rows.items():
            start = [table.kind, table.dataset, model]
            yield from ([*start, name, *astuple(value)] for name, value in row.items() if value)
            yield from ([*start, name, counts[model], None, None] for name, counts in table.counts.items())


def _frame_rows(datasets: Mapping[str, Dataset], runs: Mapping[str, Runs]) -> Iterator[Sequence[object]]:
    for name, dataset in datasets.items():
        for model, run in runs[name].items():
            for frame in run.frames:
                for organ, counts in zip(scored_classes(dataset), frame.counts or (), strict=False):
                    yield [name, model, frame.id, organ, *counts, float(iou(counts)) if any(counts) else None]


def _gallery(name: str, dataset: Dataset, runs: Runs) -> dict[str, Any]:
    examples = example_indices(len(dataset))
    truths = {i: _truth(dataset, i) for i in {*examples, *(i for run in runs.values() for i in run.worst)}}

    def row(index: int, models: Sequence[str]) -> list[tuple[str, str]]:
        return [*truths[index], *((model, runs[model].pictures[str(index)]) for model in models)]

    classes: ClassTable = max((tuple(run.settings["classes"]) for run in runs.values()), key=len)
    return {
        "name": name,
        "terms": dataset.terms,
        "classes": classes,
        "examples": [row(index, list(runs)) for index in examples],
        "worst": {model: [row(index, [model]) for index in run.worst] for model, run in runs.items()},
    }


def _truth(dataset: Dataset, index: int) -> list[tuple[str, str]]:
    """Captioned pictures of the frame and of its labels."""
    frame = dataset.read(index, ("semantic",))
    small = shrink(frame.image, PICTURE_SIDE)
    pictures = [(frame.id, picture_uri(small))]
    if frame.semantic is not None and dataset.labelled:
        semantic = at_size(frame.semantic, *small.shape[:2])
        pictures.append(("labels", picture_uri(overlay(small, colour_classes(semantic), 0.45))))
    return pictures
