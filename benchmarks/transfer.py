"""What matters for the score on real photos, and what a user's own photos add to the ready model.

    python benchmarks/transfer.py ablations --real LABORO --renders runs/ready/dataset
    python benchmarks/transfer.py adapting --real LABORO --renders runs/ready/dataset

RENDERS is the ready model's dataset. Photos come from the train split, and scores from the test split.
Finished renders, models and scores are kept, so the same command resumes.
"""

import argparse
from pathlib import Path

from tomatoforge.evaluation import Contender, evaluate
from tomatoforge.generator import generate
from tomatoforge.generator.cameras.effects import EffectSettings
from tomatoforge.training import train
from tomatoforge.workflows.demo import DEMO_PRESETS

DEMO = DEMO_PRESETS.load()
NO_EFFECTS = dict.fromkeys(EffectSettings.model_fields, 0) | {"saturation": 1, "jpeg_quality": 100}
# Changes to the demo's generator, where None takes the ready model's renders, and to its training.
ABLATIONS = {
    "demo": ({}, {}),
    "more-frames": (None, {"checks": 0}),
    "frozen-backbone": ({}, {"head_only": 1}),
    "no-camera-effects": ({"camera.effects": NO_EFFECTS}, {}),
    "no-clutter": ({"site.clutter": 0}, {}),
    "standard-quality": ({"quality": "standard"}, {}),
}
ADAPTING = {"steps": 200, "checks": 0, "augmentation.zoom": (0.8, 2)}
GENTLY = ADAPTING | {"optimiser": {"head_rate": 7e-4, "encoder_rate": 5e-4}}


def ablation(name, options):
    scenes, training = ABLATIONS[name]
    renders = options.renders
    if scenes is not None:
        folder = options.out / "renders" / (name if scenes else "demo")
        renders = generate(out=folder, overrides=DEMO.generator | scenes).folder
    return train(renders, options.out / "models" / name, overrides=DEMO.training | training).folder


def adaptation(name, options):
    out, pool = options.out / "models" / name, f"{options.real}:train"
    if name == "ready":
        return "tomato"
    if name == "unlabelled":
        return train(options.renders, out, "tomato", unlabelled=pool, overrides=GENTLY).folder
    labels = int(name.partition("-")[0])
    if name.endswith("alone"):
        return train(pool, out, overrides=ADAPTING | {"frames": [labels]}).folder
    mixed = GENTLY | {"weights": [1, 1], "frames": [None, labels]}
    return train([options.renders, pool], out, "tomato", overrides=mixed).folder


TABLES = {
    "ablations": (ablation, list(ABLATIONS)),
    "adapting": (
        adaptation,
        ["ready", "unlabelled", "5-alone", "5-with-renders", "20-alone", "20-with-renders"],
    ),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("--real", required=True)
    parser.add_argument("--renders", required=True, type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs/transfer"))
    parser.add_argument("--only", nargs="+", metavar="ROW")
    options = parser.parse_args()
    make, rows = TABLES[options.table]
    models = [Contender(name, make(name, options)) for name in options.only or rows]
    print(evaluate(models, f"{options.real}:test", options.out / options.table).markdown())
