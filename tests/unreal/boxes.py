"""Runs whose every scene is the few boxes of `unreal check`, for tests that need no plants."""

from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

from tomatoforge.generator import staging, unreal
from tomatoforge.generator.unreal.check_scene import check_scene

POSES = [
    {"position": [0.2, -2.2, 0.8], "target": [0.1, 0, 0.45]},
    {"position": [1.7, -1.4, 1.8], "target": [0, 0.2, 0.4]},
]
SETTINGS = {"frames": 4, "frames_per_scene": 2, "size": [128, 96], "camera.poses": POSES}


@contextmanager
def boxes_for_plants(**changes):
    with mock.patch.object(staging, "build_scene", lambda *_: replace(check_scene(), **changes)):
        yield


def export_boxes(out, overrides=None, scene=None, **options):
    with boxes_for_plants(**(scene or {})):
        return unreal.export(out=out, overrides=SETTINGS | (overrides or {}), **options).folder


def capture_boxes(bundle, out, server, scene=None, **options):
    with boxes_for_plants(**(scene or {})):
        return unreal.capture(bundle, out=out, port=server.port, **{"settle": 0} | options)
