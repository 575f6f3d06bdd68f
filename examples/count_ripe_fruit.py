"""Count the ripe fruit in each of a folder of phone photos.

Usage: python examples/count_ripe_fruit.py PHOTOS OUT [MODEL]
OUT also gets the overlays, and the counts of every stage in counts.csv.
"""

import sys

from tomatoforge.segmentation import DEFAULT_MODEL, segment


def count_ripe_fruit(photos, out, model=DEFAULT_MODEL):
    """By photo. One that cannot be read is reported and has no count."""
    done = segment(photos, out, model)
    for result in done.failed:
        print(f"left out: {result.error}", file=sys.stderr)
    return {
        result.photo: sum(fruit["ripeness"] == "fully_ripened" for fruit in result.counted)
        for result in done.photos
        if not result.error
    }


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    for photo, count in count_ripe_fruit(*sys.argv[1:]).items():
        print(count, photo, sep="\t")
