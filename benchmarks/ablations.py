"""What each setting adds to the score on real photos, and what it costs.

    python benchmarks/ablations.py --real LABORO

Each seed has its own scenes, crops and first weights, which its rows share; only the 640 frames are seed 0's
throughout. Choose by the train split, and report the test split. The same command resumes.
"""

import argparse
import os
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from tomatoforge.evaluation import Contender, evaluate
from tomatoforge.generator import generate
from tomatoforge.generator.cameras.effects import EffectSettings
from tomatoforge.training import train
from tomatoforge.workflows.demo import DEMO_PRESETS

DEMO = DEMO_PRESETS.load()
NO_EFFECTS = dict.fromkeys(EffectSettings.model_fields, 0) | {"saturation": 1, "jpeg_quality": 100}
# Changes to the demo's generator, and to its training.
ABLATIONS = {
    "demo": ({}, {}),
    "more-steps": ({}, {"steps": 720}),
    "more-frames": ({"frames": 640, "frames_per_scene": 16, "validation_share": 0.03}, {"checks": 0}),
    "standard-quality": ({"quality": "standard"}, {}),
    "no-camera-effects": ({"camera.effects": NO_EFFECTS}, {}),
    "no-clutter": ({"site.clutter": 0}, {}),
    "frozen-backbone": ({}, {"head_only": 1}),
}
PHOTOS = {"train": 100, "test": None}


@contextmanager
def costed(folder):
    """Keep the CPU seconds beside a folder that is made in one go."""
    is_new, start = not folder.exists(), sum(os.times()[:4])
    yield folder
    if is_new:
        folder.with_suffix(".seconds").write_text(f"{sum(os.times()[:4]) - start:.0f}")


def renders_name(name):
    return "demo" if ABLATIONS[name][0] == {} else name


def scores(name, seed, options):
    """By split."""
    (scenes, training), out = ABLATIONS[name], options.out / f"seed-{seed}"
    scene_seed = 0 if name == "more-frames" else seed
    with costed(options.out / f"seed-{scene_seed}" / "renders" / renders_name(name)) as renders:
        generate(out=renders, seed=scene_seed, overrides=DEMO.generator | scenes)
    with costed(out / "models" / name) as model:
        train(renders, model, overrides=DEMO.training | training | {"seed": seed})
    found = {}
    for split, frames in PHOTOS.items():
        done = evaluate(
            [Contender(name, model)], f"{options.real}:{split}", out / split / name, frames=frames
        )
        found[split] = done.scores[name][f"{Path(options.real).name}:{split}"]
    return found


def minutes(out, pattern):
    seconds = [float(path.read_text()) for path in out.glob(f"seed-*/{pattern}.seconds")]
    return f"{np.mean(seconds) / 60:.1f}" if seconds else "?"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--real", required=True)
    parser.add_argument("--out", type=Path, default=Path("runs/ablations"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--only", nargs="+", choices=ABLATIONS, default=list(ABLATIONS))
    options = parser.parse_args()
    names = dict.fromkeys(["demo", *options.only])
    runs = {name: [scores(name, seed, options) for seed in options.seeds] for name in names}

    def by_seed(name, split, measure="fruit"):
        return np.array([run[split][measure] for run in runs[name]])

    print("| Change | CPU minutes | Gain on train | Test IoU | Gain on test | Test mask AP50 |")
    print("|---|--:|---|--:|---|--:|")
    for name in runs:
        cost = [minutes(options.out, part) for part in (f"renders/{renders_name(name)}", f"models/{name}")]
        gains = [by_seed(name, split) - by_seed("demo", split) for split in PHOTOS]
        on_train, on_test = (f"{g.mean():+.3f} ({g.min():+.3f} to {g.max():+.3f})" for g in gains)
        iou, precision = by_seed(name, "test").mean(), by_seed(name, "test", "mask AP50").mean()
        print(f"| {name} | {' + '.join(cost)} | {on_train} | {iou:.3f} | {on_test} | {precision:.3f} |")


if __name__ == "__main__":
    main()
