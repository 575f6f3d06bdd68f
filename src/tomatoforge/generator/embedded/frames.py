"""A scene's labelled frames from the embedded renderer."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from tomatoforge.datasets.frame import Frame
from tomatoforge.generator.capture import Capture, Darkroom
from tomatoforge.generator.embedded.renderer import EFFORTS, Renderer
from tomatoforge.generator.settings import GeneratorSettings
from tomatoforge.generator.staging import stage_scene


def render_scene(settings: GeneratorSettings, seed: int, scene: int, count: int) -> Iterator[Frame]:
    """The first `count` frames of scene number `scene`."""
    stage = stage_scene(settings, seed, scene)
    renderer = Renderer(stage.scene, EFFORTS[settings.quality], stage.seed, stage.geometry)
    darkroom = Darkroom(stage.scene, scene, settings.frames_per_scene)
    # Finishing a frame takes one core, so it runs while the next frame's rays are traced.
    with ThreadPoolExecutor(1) as finisher:
        pending: Future[Frame] | None = None
        for index, shot in enumerate(islice(stage.shots, count)):
            ids, depth = renderer.ids_and_depth(shot.lens.pinhole)
            capture = Capture(renderer.colour(shot.lens.pinhole, shot.seed), depth, ids)
            previous, pending = pending, finisher.submit(darkroom.frame, index, shot, capture)
            if previous is not None:
                yield previous.result()
        if pending is not None:
            yield pending.result()
