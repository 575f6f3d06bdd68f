"""Who is evaluated, and what comes of it."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tomatoforge import __version__
from tomatoforge.core.files import claim_folder, read_json_object, write_json, write_text
from tomatoforge.core.settings import Overrides
from tomatoforge.evaluation.report import markdown
from tomatoforge.evaluation.tables import Comparison, Table

RESULTS_FILE = "evaluation.json"


@dataclass(frozen=True)
class Contender:
    """A model under its own name in the tables, with its own changes to the inference settings."""

    name: str
    model: str | Path
    overrides: Overrides = ()


@dataclass(frozen=True)
class Evaluation:
    folder: Path
    tables: tuple[Table, ...]
    comparisons: tuple[Comparison, ...]
    notes: tuple[str, ...]

    @property
    def scores(self) -> dict[str, dict[str, dict[str, float]]]:
        """By model, dataset and measure. A class's name stands for its IoU."""
        scores: dict[str, dict[str, dict[str, float]]] = {}
        for table in self.tables:
            for model, row in table.rows.items():
                values = {name: estimate.value for name, estimate in row.items() if estimate}
                values |= {name: counts[model] for name, counts in table.counts.items()}
                scores.setdefault(model, {}).setdefault(table.dataset, {}).update(values)
        return scores

    @property
    def page(self) -> Path:
        return self.folder / "index.html"

    def markdown(self, intervals: bool = True) -> str:
        return markdown(self.tables, intervals)

    def write(self, **described: Any) -> None:
        results = {"version": __version__, "scores": self.scores, "notes": self.notes, **described}
        results["tables"] = [asdict(table) for table in self.tables]
        results["comparisons"] = [asdict(comparison) for comparison in self.comparisons]
        write_json(self.folder / RESULTS_FILE, results)


def remembered(out: Path, identity: object, work: Callable[[], Any]) -> dict[str, Any]:
    """The dataclass that `work` gives, as JSON values. It is worked out once for each `identity`."""
    key = hashlib.sha256(repr((__version__, identity)).encode()).hexdigest()[:24]
    if not (path := out / ".scored" / f"{key}.json").is_file():
        write_text(path, json.dumps(asdict(work())))
    return read_json_object(path)


def begin(out: Path) -> None:
    claim_folder(out, RESULTS_FILE)
    if not (out / RESULTS_FILE).is_file():
        write_json(out / RESULTS_FILE, {})
