"""Seconds to separate a photo's trees, beside transformers' own route with the same SAM and diamonds.

python benchmarks/trees.py [PHOTO]

Without a photo, it renders an orchard.
"""

import sys
import tempfile
import time

import torch
import transformers

from tomatoforge.datasets import open_dataset, read_photo
from tomatoforge.generator import generate
from tomatoforge.segmentation.trees import TREE_PRESETS, TreeSeparator, network_cache


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def rendered_orchard():
    with tempfile.TemporaryDirectory() as folder:
        return open_dataset(generate("orchard", out=folder, frames=1, seed=100).folder).read(0).image


def main():
    photo, networks = read_photo(sys.argv[1]) if sys.argv[1:] else rendered_orchard(), network_cache()
    ours = {name: TreeSeparator(TREE_PRESETS.load(name), networks) for name in ("diamond", "foliage")}
    ours["foliage without SAM"] = TreeSeparator(TREE_PRESETS.load(None, {"sam": None}), networks)
    points = [[prompt.on.tolist() for prompt in ours["diamond"](photo).prompts]]
    source = ours["diamond"].settings.sam
    network, processor = (
        kind.from_pretrained(source) for kind in (transformers.Sam2Model, transformers.Sam2Processor)
    )

    @torch.no_grad()
    def plain():
        inputs = processor(images=photo, input_points=points, return_tensors="pt")
        masks = network(**inputs, multimask_output=False).pred_masks
        processor.post_process_masks(masks, inputs["original_sizes"])

    peer = min(seconds(plain) for _ in range(2))
    print(f"{len(points[0])} trees. transformers, SAM alone, given the points: {peer:.2f} s")
    own = {}
    for name, separator in ours.items():
        # The mirror image comes first, since the last photo's encoding is kept.
        own[name] = min(seconds(separator, each) for each in (photo[:, ::-1].copy(), photo))
        print(f"{name}, with finding the trunks: {own[name]:.2f} s, {peer / own[name]:.1f}× as fast")
    print(f"ratio: {peer / own['foliage']:.2f}")


if __name__ == "__main__":
    main()
