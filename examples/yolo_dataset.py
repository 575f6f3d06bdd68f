"""Render a greenhouse of your own, check it, and export it for a YOLO trainer.

Usage: python examples/yolo_dataset.py OUT
"""

import sys
from pathlib import Path

from tomatoforge.datasets import export, inspect_dataset
from tomatoforge.generator import generate

# `tomatoforge config greenhouse` explains every setting.
GREENHOUSE = {
    "frames": 320,
    "crop": {"plants": ["truss", "plum"], "stage": "ripening"},
    "site.rows": {"count": 4, "plants_per_row": 24, "row_spacing": 1.6},
    "site.house": {"glasshouse": 1, "tunnel": 0},
    "light": {"latitude": 52, "hour": [9, 15]},
}


def yolo_dataset(out, settings=GREENHOUSE):
    """Returns the `data.yaml` to give to the trainer."""
    renders = generate(out=out / "renders", overrides=settings).folder
    inspection = inspect_dataset(renders, out / "inspection.html")
    if inspection.faults:
        sys.exit(f"the renders have faults; see {inspection.page}")
    return export(renders, "yolo", out / "yolo", min_size=8) / "data.yaml"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(yolo_dataset(Path(sys.argv[1])))
