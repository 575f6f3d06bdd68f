"""Seconds to separate a photo's trees, beside transformers' own route with the same SAM and diamonds.

python benchmarks/trees.py PHOTO
"""

import sys
import time

import torch
import transformers

from tomatoforge.datasets import read_photo
from tomatoforge.segmentation.trees import TREE_PRESETS, TreeSeparator, network_cache


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def main():
    photo, networks = read_photo(sys.argv[1]), network_cache()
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
    for name, separator in ours.items():
        # The mirror image comes first, since the last photo's encoding is kept.
        own = min(seconds(separator, each) for each in (photo[:, ::-1].copy(), photo))
        print(f"{name}, with finding the trunks: {own:.2f} s, {peer / own:.1f}× as fast")


if __name__ == "__main__":
    main()
