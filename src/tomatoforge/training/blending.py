"""WiSE-FT: weights between a tuned model and its starting point."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

from tomatoforge import __version__
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.files import atomic_path, claim_folder, write_csv, write_json
from tomatoforge.core.progress import progress
from tomatoforge.datasets.manifest import read_description
from tomatoforge.evaluation import data
from tomatoforge.evaluation.data import DatasetLike
from tomatoforge.evaluation.scoring import plain_scores, pooled_counts
from tomatoforge.segmentation import InferenceSettings, ModelSource, find_model
from tomatoforge.segmentation.record import RECORD_FILE

if TYPE_CHECKING:
    from tomatoforge.segmentation.pretrained import PretrainedSegmenter

DEFAULT_ALPHA = 0.75
SWEPT_ALPHAS = (0.0, 0.25, 0.5, 0.75, 1.0)
_BLEND_FILE, _SWEEP_FILE = "blend.json", "sweep.json"

Sweep = dict[str, dict[float, dict[str, float]]]  # by dataset, α and class


def blend(model: str | Path, out: str | Path, alpha: float = DEFAULT_ALPHA) -> Path:
    """Write the model (1 − α) × starting point + α × tuned, and return its folder."""
    source, out = _tuned(model, [alpha]), Path(out)
    if source.folder and source.folder.resolve() == out.resolve():
        raise TomatoforgeError(f"{out} is the model to blend; give another folder for the result")
    claim_folder(out, _BLEND_FILE)
    run = {"version": __version__, "model": source.digest(), "alpha": alpha}
    if (out / RECORD_FILE).is_file():
        if read_description(out, _BLEND_FILE) != run:
            raise TomatoforgeError(f"{out} holds another blend; give a new folder")
        return out
    blended = _blended(source, alpha)
    if alpha == 0 and source.record.family == "sam3":  # the base again, so it is run as the base is
        gating = find_model(str(source.record.base)).record.presence_gating
        blended.record = blended.record.but(presence_gating=gating)
    write_json(out / _BLEND_FILE, run)
    blended.save(out)
    return out


def sweep(
    model: str | Path,
    datasets: DatasetLike | Sequence[DatasetLike],
    out: str | Path,
    alphas: Sequence[float] = SWEPT_ALPHAS,
    *,
    frames: int | None = None,
) -> Sweep:
    """Score blends and plot the curve. It serves to choose α, so it never takes a test split unasked."""
    source, out = _tuned(model, alphas), Path(out)
    listed = [datasets] if isinstance(datasets, DatasetLike) else datasets
    parts = [data.limited(data.open_for(dataset, data.FOR_CHOOSING), frames) for dataset in listed]
    opened = dict(zip(data.distinct([data.title(dataset) for dataset in parts]), parts, strict=True))
    for name, dataset in opened.items():
        if not dataset.labelled:
            raise TomatoforgeError(f"{name} has no masks to score the blends on")
    claim_folder(out, _SWEEP_FILE)
    scores: Sweep = {name: {} for name in opened}
    with progress("Blending and scoring", len(set(alphas))) as advance:
        for alpha in sorted(set(alphas)):
            blended = _blended(source, alpha)
            from tomatoforge.segmentation.devices import best_device
            from tomatoforge.segmentation.predictor import Predictor

            predictor = Predictor(blended.to(best_device()), InferenceSettings())
            for name, dataset in opened.items():
                scores[name][alpha] = plain_scores(pooled_counts(predictor, dataset), dataset)
            advance(1)
    write_json(out / _SWEEP_FILE, {"version": __version__, "model": source.name, "scores": scores})
    rows = (
        [name, a, *score]
        for name, curve in scores.items()
        for a, row in curve.items()
        for score in row.items()
    )
    write_csv(out / "sweep.csv", ["dataset", "alpha", "class", "iou"], rows)
    _plot(scores, out / "sweep.png")
    return scores


def _tuned(model: str | Path, alphas: Sequence[float]) -> ModelSource:
    if not all(0 <= alpha <= 1 for alpha in alphas):
        raise TomatoforgeError("alpha must be from 0 (the starting point) to 1 (the tuned model)")
    source = find_model(model)
    if source.folder is None or source.record.base is None:
        cause = "has not been tuned" if source.folder is None else "was trained from scratch"
        raise TomatoforgeError(f"{source.name} {cause}, so there is nothing to blend it with")
    return source


def _blended(source: ModelSource, alpha: float) -> "PretrainedSegmenter":
    model = cast("PretrainedSegmenter", source.build())
    model.blend(alpha)
    return model


def _plot(scores: Sweep, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((5.5, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, curve in scores.items():
        axes.plot(list(curve), [row.get("mFG", float("nan")) for row in curve.values()], "o-", label=name)
    axes.set(xlabel="α, the tuned weights' share", ylabel="mean IoU of the labelled classes")
    for text in axes.legend().get_texts():
        text.set_parse_math(False)
    with atomic_path(path) as partial:
        figure.savefig(partial, format="png")
