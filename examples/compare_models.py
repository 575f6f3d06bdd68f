"""Fine-tune on renders, then on your labelled photos too; blend; and compare all three on the test photos.

Usage: python examples/compare_models.py RENDERS PHOTOS OUT
PHOTOS is a labelled folder with the splits train and test.
"""

import sys
from pathlib import Path

from tomatoforge.evaluation import evaluate
from tomatoforge.training import blend, train


def compare_models(renders, photos, out, recipe="compact-lora"):
    synthetic = train(renders, out / "renders-only", config=recipe).folder
    mixed = train([renders, photos], out / "with-photos", config=recipe, overrides={"weights": [1, 1]}).folder
    blended = blend(mixed, out / "blended", alpha=0.75)
    return evaluate([synthetic, mixed, blended], photos, out / "scores")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    evaluation = compare_models(*map(Path, sys.argv[1:]))
    print(f"{evaluation.markdown()}\n\nOpen {evaluation.page}")
