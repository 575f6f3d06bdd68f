"""What a user's own photos add to the ready model.

    python benchmarks/adapting.py --real LABORO --renders runs/ready/dataset

RENDERS is the ready model's dataset. Photos come from the train split, and scores from the test split.
Finished models and scores are kept, so the same command resumes.
"""

import argparse
from pathlib import Path

from tomatoforge.evaluation import Contender, evaluate
from tomatoforge.training import train

ROWS = ["ready", "unlabelled", "5-alone", "5-with-renders", "20-alone", "20-with-renders"]
SHORT = {"steps": 200, "checks": 0}


def adaptation(name, options):
    out, pool = options.out / name, f"{options.real}:train"
    if name == "ready":
        return "tomato"
    if name == "unlabelled":
        return train(options.renders, out, "tomato", unlabelled=pool, overrides=SHORT).folder
    labels = int(name.partition("-")[0])
    if name.endswith("alone"):
        return train(pool, out, overrides=SHORT | {"frames": [labels], "augmentation.zoom": (0.8, 2)}).folder
    mixed = SHORT | {"weights": [1, 1], "frames": [None, labels]}
    return train([options.renders, pool], out, "tomato", overrides=mixed).folder


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--real", required=True)
    parser.add_argument("--renders", required=True, type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs/adapting"))
    parser.add_argument("--only", nargs="+", choices=ROWS, default=ROWS)
    options = parser.parse_args()
    models = [Contender(name, adaptation(name, options)) for name in options.only]
    print(evaluate(models, f"{options.real}:test", options.out / "scores").markdown())
