"""The README's picture: one frame of the ready model's dataset at high quality, beside its labels.

python benchmarks/frame_picture.py docs/images/frame.jpg
"""

import sys
from itertools import islice

import numpy as np
from PIL import Image

from tomatoforge.core.pictures import tile
from tomatoforge.datasets.views import frame_views
from tomatoforge.generator import SCENE_PRESETS
from tomatoforge.generator.capture import Capture, Darkroom
from tomatoforge.generator.embedded.renderer import EFFORTS, Renderer
from tomatoforge.generator.staging import stage_scene

SCENE, SHOT = 3, 6

if __name__ == "__main__":
    stage = stage_scene(SCENE_PRESETS.load(), 0, SCENE)
    shot = next(islice(stage.shots, SHOT, None))
    renderer = Renderer(stage.scene, EFFORTS["high"], stage.seed, stage.geometry)
    ids, depth = renderer.ids_and_depth(shot.lens.pinhole)
    capture = Capture(renderer.colour(shot.lens.pinhole, shot.seed), depth, ids)
    frame = Darkroom(stage.scene, SCENE, 1).frame(0, shot, capture)
    _, *labels = frame_views(frame, 318).values()
    beside = np.pad(tile([labels[:2], labels[2:]]), ((0, 0), (4, 0), (0, 0)), constant_values=255)
    Image.fromarray(np.hstack([frame.image, beside[: len(frame.image)]])).save(sys.argv[1], quality=90)
