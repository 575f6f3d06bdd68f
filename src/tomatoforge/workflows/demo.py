"""The whole job at a small size: grow, render, fine-tune, score, and show it all on one page."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from tomatoforge import __version__
from tomatoforge.core.errors import require_extra
from tomatoforge.core.files import claim_folder, write_json
from tomatoforge.core.pages import figure_uri, picture_uri, write_page
from tomatoforge.core.pictures import colour_classes, overlay, shrink, tile
from tomatoforge.core.settings import Overrides, Presets, Settings
from tomatoforge.datasets import Dataset, contact_sheet, open_dataset
from tomatoforge.datasets.views import spread
from tomatoforge.evaluation import Evaluation, evaluate
from tomatoforge.evaluation.data import FOR_REPORTING, open_for, title
from tomatoforge.generator import SCENE_PRESETS, generate, portrait
from tomatoforge.lsystem import grow, grow_plant
from tomatoforge.segmentation import load_predictor, painted
from tomatoforge.training import recipe, train

_DEMO_FILE = "demo.json"
_PICTURE_SIDE = 380


class DemoSettings(Settings):
    generator: dict[str, Any] = Field(default_factory=dict)
    """Changes to the `greenhouse` preset."""
    training: dict[str, Any] = Field(default_factory=dict)
    """Changes to the `compact-lora` recipe."""
    portrait_days: tuple[float, ...] = Field((20, 40, 60, 80, 100), min_length=1)
    """Ages at which the page shows one plant."""


DEMO_PRESETS = Presets(DemoSettings, Path(__file__).parent / "presets" / "demos", "demo")


@dataclass(frozen=True)
class Demo:
    page: Path
    model: Path
    evaluation: Evaluation


def demo(
    out: str | Path,
    real: str | Path | None = None,
    *,
    config: DemoSettings | str | Path | None = None,
    seed: int = 0,
    overrides: Overrides = (),
) -> Demo:
    """Train on renders alone. `real` is a labelled dataset whose test photos are scored. Rerun to resume."""
    out, settings = Path(out), DEMO_PRESETS.load(config, overrides)
    # Whatever can be wrong shows now, and not after minutes of rendering.
    require_extra("train", "torch", "transformers", "peft", "accelerate")
    scenes, training = SCENE_PRESETS.load(None, settings.generator), recipe(overrides=settings.training)
    photos = [] if real is None else [open_for(real, FOR_REPORTING)]
    claim_folder(out, _DEMO_FILE)
    write_json(out / _DEMO_FILE, {"version": __version__, "seed": seed, **settings.model_dump(mode="json")})

    grow(out=out / "plants", days=settings.portrait_days[-1], seed=seed, detail="near")
    portraits = [
        portrait(grow_plant(None, days=days, seed=seed), (240, 400)) for days in settings.portrait_days
    ]
    renders = generate(scenes, out=out / "dataset", seed=seed).folder
    trained = train(renders, out / "model", config=training)
    scored = [open_for(renders, FOR_REPORTING), *photos]
    evaluation = evaluate(trained.folder, scored, out / "scores")

    frames = open_dataset(renders)
    write_page(
        out / "index.html",
        __package__,
        "demo.html",
        days=settings.portrait_days,
        plants=picture_uri(tile([portraits])),
        frame_count=len(frames),
        classes=frames.classes,
        frames=picture_uri(contact_sheet([frames.read(index) for index in spread(len(frames), 6)])),
        curve=figure_uri(trained.curve()),
        results=[
            (title(dataset), dataset.terms, _predictions(trained.folder, dataset)) for dataset in scored
        ],
        scores=next(iter(evaluation.scores.values())),
    )
    return Demo(out / "index.html", trained.folder, evaluation)


def _predictions(model: Path, dataset: Dataset) -> str:
    """Rows of pictures, their labels and the model's predictions."""
    predict, columns = load_predictor(model), []
    for index in spread(len(dataset), 5):
        frame = dataset.read(index, ["semantic"])
        truth = (
            frame.image if frame.semantic is None else overlay(frame.image, colour_classes(frame.semantic))
        )
        found = painted(frame.image, predict(frame.image), _PICTURE_SIDE)
        columns.append([shrink(frame.image, _PICTURE_SIDE), shrink(truth, _PICTURE_SIDE), found])
    return picture_uri(tile(list(zip(*columns, strict=True))))
