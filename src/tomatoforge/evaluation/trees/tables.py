"""The apple paper's Tables 6 to 10, with intervals and paired t-tests. The frame is the unit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tomatoforge.evaluation.statistics import estimate, resampling
from tomatoforge.evaluation.tables import Comparison, Table
from tomatoforge.evaluation.trees.metrics import TREE_MEASURES, TrunkScores, trunk_detection


@dataclass(frozen=True)
class FrameScores:
    id: str
    site: str | None
    trees: dict[str, float | None] | None
    trunks: TrunkScores | None
    picture: str  # a data URI

    @staticmethod
    def from_json(values: dict[str, Any]) -> "FrameScores":
        trunks = values.pop("trunks")
        return FrameScores(**values, trunks=TrunkScores(**trunks) if trunks else None)

    @property
    def measures(self) -> dict[str, float | None]:
        """Those that have a value for each frame."""
        return (self.trees or {}) | ({"trunk Dice": self.trunks.dice} if self.trunks else {})


Scored = Mapping[str, Sequence[FrameScores]]  # by contender; all have the same frames


def tabulate(dataset: str, scored: Scored) -> Iterator[Table]:
    """For the whole dataset, and then for each of its sites."""
    sites = [frame.site for frame in next(iter(scored.values()))]
    yield from _tables(dataset, scored)
    for site in sorted(set(filter(None, sites))):
        there = {name: [frame for frame in frames if frame.site == site] for name, frames in scored.items()}
        yield from _tables(f"{dataset} at {site}", there)


def _tables(dataset: str, scored: Scored) -> Iterator[Table]:
    count = len(next(iter(scored.values())))
    weights, trees, trunks = resampling(count, dataset), {}, {}
    for name, frames in scored.items():
        if frames[0].trees:
            trees[name] = {each: estimate(_mean(_column(frames, each), weights)) for each in TREE_MEASURES}
        if found := [frame.trunks for frame in frames if frame.trunks]:
            own = weights[:, [frame.trunks is not None for frame in frames]]
            resampled = {"Dice": _mean(_column(frames, "trunk Dice"), weights)} | trunk_detection(found, own)
            trunks[name] = {f"trunk {measure}": estimate(values) for measure, values in resampled.items()}
    for kind, rows in (("trees", trees), ("trunks", trunks)):
        if any(value for row in rows.values() for value in row.values()):
            yield Table(kind, dataset, f"Single {kind} on {dataset}, {count} frames", rows)


def t_tests(dataset: str, scored: Scored) -> Iterator[Comparison]:
    """Student's paired test of each two contenders, on the trees' Dice and the trunks' Dice and AP."""
    from scipy import stats  # slow to import, and training imports this package

    for measure in ("Dice", "trunk Dice", "trunk AP"):
        columns = {name: _column(frames, measure) for name, frames in scored.items()}
        for first, second in combinations(scored, 2):
            gaps = columns[first] - columns[second]
            gaps = gaps[np.isfinite(gaps)]
            if len(gaps) < 2 or (measure != "Dice" and not gaps.any()):  # strategies share their trunks
                continue
            p = stats.ttest_1samp(gaps, 0).pvalue if np.ptp(gaps) > 1e-12 else not gaps.any()
            if difference := estimate(_mean(gaps, resampling(len(gaps), dataset))):
                yield Comparison(dataset, measure, first, second, difference, float(p))


def _column(frames: Sequence[FrameScores], measure: str) -> NDArray[np.float64]:
    """NaN where a frame has no value."""
    if measure == "trunk AP":
        alone = np.ones((1, 1))
        return np.array([trunk_detection([f.trunks], alone)["AP"][0] if f.trunks else np.nan for f in frames])
    return np.array([frame.measures.get(measure) for frame in frames], np.float64)


def _mean(values: NDArray[np.float64], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore"):
        return weights @ np.nan_to_num(values) / (weights @ np.isfinite(values))
