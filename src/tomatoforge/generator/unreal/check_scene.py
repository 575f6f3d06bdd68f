"""The scene of `unreal check`: coloured boxes that no mirror, turn or swap of axes leaves in place."""

import numpy as np

from tomatoforge.core.classes import FLOWER, FRUIT, LEAF, STEM, TOMATO_CLASSES
from tomatoforge.core.seeds import stream
from tomatoforge.datasets.frame import Camera
from tomatoforge.generator.cameras.effects import Effects, EffectSettings
from tomatoforge.generator.cameras.lens import Lens
from tomatoforge.generator.cameras.pinhole import intrinsics, look_at
from tomatoforge.generator.cameras.shots import Shot
from tomatoforge.generator.light import Lighting, Sun
from tomatoforge.generator.scene import Aisle, Assembly, Member, Placement, Pose, Scene
from tomatoforge.generator.scenes.shapes import Finish, box
from tomatoforge.lsystem import Material, Organs, Plant, join

_SIZE = 320, 240
_PAINT = Material("paint", roughness=0.9, specular=0.0)
_RED, _GREEN, _BLUE, _YELLOW = (0.7, 0.03, 0.03), (0.03, 0.5, 0.03), (0.03, 0.03, 0.7), (0.7, 0.6, 0.03)
# Class, colour and two corners in metres.
_ORGANS = (
    (STEM, _BLUE, (-0.04, -0.04, 0.0), (0.04, 0.04, 0.9)),
    (LEAF, _GREEN, (0.04, -0.02, 0.55), (0.5, 0.2, 0.65)),
    (FLOWER, _YELLOW, (-0.1, -0.2, 0.9), (0.06, 0.05, 1.0)),
    (FRUIT, _RED, (-0.3, -0.25, 0.15), (-0.1, -0.05, 0.35)),
    (FRUIT, _RED, (0.1, -0.3, 0.3), (0.22, -0.18, 0.42)),
)
# Position, target, roll in radians, and field of view.
_VIEWS = (
    ((0.2, -2.2, 0.8), (0.1, 0.0, 0.45), 0.0, 60.0),
    ((1.7, -1.4, 1.8), (0.0, 0.2, 0.4), 0.4, 75.0),
)


def check_scene() -> Scene:
    boxes = [box(low, high, Finish(_PAINT, colour)) for _, colour, low, high in _ORGANS]
    for row, part in enumerate(boxes):
        part.face_organ[:] = row
    mesh, kinds = join(boxes), np.array([organ[0] for organ in _ORGANS], np.uint8)
    low, high = (np.array([organ[i] for organ in _ORGANS], np.float32) for i in (2, 3))
    organs = Organs(
        id=np.arange(len(kinds)),
        kind=kinds,
        centre=(low + high) / 2,
        truss=np.zeros(len(kinds), np.int32),
        diameter=np.where(kinds == FRUIT, (high - low)[:, 0], np.nan),
        ripeness=np.full(len(kinds), np.nan, np.float32),
    )
    members = Member(0, Pose((-0.5, 0.1, 0.0))), Member(0, Pose((0.6, 0.5, 0.1), 0.7))
    floor = box((-1.5, -1.0, -0.1), (2.0, 1.5, 0.0), Finish(_PAINT, (0.3, 0.3, 0.3)))
    return Scene(
        specimens=(Plant(TOMATO_CLASSES, organs, lambda _: mesh, (), "check", {}),),
        assemblies=(Assembly(members, floor),),
        placements=(Placement(0),),
        lighting=Lighting(
            np.full((2, 2, 3), 0.4, np.float32), Sun((0.36, -0.48, 0.8), (2.0, 2.0, 2.0), 0.01)
        ),
        aisle=Aisle((-1.0, 1.0), (-2.0, 0.0), (0.0, 1.1)),
    )


def check_shots() -> list[Shot]:
    effects = Effects.draw(EffectSettings(), stream("check"))
    cameras = [
        Camera(*_SIZE, intrinsics(*_SIZE, field), look_at(position, target, roll))
        for position, target, roll, field in _VIEWS
    ]
    return [Shot(Lens.of(camera), effects, None, 0) for camera in cameras]
