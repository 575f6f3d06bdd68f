"""Scenes whose pictures and labels can be worked out by hand."""

from dataclasses import replace

import numpy as np
import trimesh

from tomatoforge.core.classes import FRUIT, TOMATO_CLASSES
from tomatoforge.datasets.frame import Camera
from tomatoforge.generator.cameras.effects import Effects, EffectSettings
from tomatoforge.generator.cameras.lens import Lens
from tomatoforge.generator.cameras.pinhole import intrinsics, look_at
from tomatoforge.generator.cameras.shots import Shot
from tomatoforge.generator.capture import Capture, Darkroom
from tomatoforge.generator.embedded.renderer import Effort, Renderer
from tomatoforge.generator.light import Lighting, Sun
from tomatoforge.generator.scene import Aisle, Assembly, Member, Placement, Pose, Scene
from tomatoforge.generator.scenes.shapes import Finish, grid, sheet
from tomatoforge.lsystem import Material, Mesh, Organs, Plant, join

MATTE = Material("matte", specular=0.0)
AT_THE_ORIGIN = (Pose(),)
QUICK = Effort(bounce_rays=1, camera_rays=4, denoiser="Fast", cache_paths=4000)
NO_EFFECTS = Effects(
    **dict.fromkeys(EffectSettings.model_fields, 0.0) | {"saturation": 1.0, "jpeg_quality": 100.0}
)


def lighting(sky=1.0, sun=0.0, direction=(0.0, 0.0, 1.0)):
    return Lighting(np.full((2, 2, 3), sky, np.float32), Sun(direction, (sun,) * 3, 0.001))


def ball(centre, radius, colour=(0.8, 0.1, 0.1), material=MATTE):
    sphere = trimesh.creation.icosphere(subdivisions=5)
    count, faces = len(sphere.vertices), len(sphere.faces)
    return Mesh(
        np.float32(sphere.vertices * radius + centre),
        np.float32(sphere.vertices),
        np.zeros((count, 2), np.float32),
        np.tile(np.float32(colour), (count, 1)),
        np.uint32(sphere.faces),
        np.zeros(faces, np.uint8),
        np.zeros(faces, np.uint32),
        (material,),
    )


def wall(y, x=(-50, 50), z=(-50, 50), colour=(0.5, 0.5, 0.5), material=MATTE):
    return sheet(grid(np.array(x)[:, None], y, np.array(z)), Finish(material, colour))


def ground(albedo, material=MATTE):
    return sheet(grid(np.array([[-50], [50]]), np.array([-50, 50]), 0), Finish(material, (albedo,) * 3))


def plant_of(*organs):
    """From (class, mesh) pairs."""
    meshes = [replace(mesh, face_organ=mesh.face_organ + row) for row, (_, mesh) in enumerate(organs)]
    kinds = np.uint8([kind for kind, _ in organs])
    table = Organs(
        id=np.arange(len(organs)),
        kind=kinds,
        centre=np.float32([mesh.vertices.mean(axis=0) for mesh in meshes]),
        truss=np.int32(kinds == FRUIT),
        diameter=np.float32(np.where(kinds == FRUIT, [np.ptp(m.vertices[:, 0]) for m in meshes], np.nan)),
        ripeness=np.float32(np.where(kinds == FRUIT, 0.5, np.nan)),
    )
    return Plant(TOMATO_CLASSES, table, lambda _: join(meshes), (), "fruiting", {})


def scene_of(plant=None, props=None, light=None, poses=AT_THE_ORIGIN):
    members = () if plant is None else (Member(0, Pose()),)
    return Scene(
        specimens=() if plant is None else (plant,),
        assemblies=(Assembly(members, props),),
        placements=tuple(Placement(0, pose, row) for row, pose in enumerate(poses)),
        lighting=light or lighting(),
        aisle=Aisle((-0.1, 0.1), (-0.1, 0.1), (0.0, 1.5)),
        row_lines=tuple(pose.position[1] for pose in poses),
    )


def camera_at(position, target, size=(96, 72), field_of_view=50, roll=0.0):
    return Camera(*size, intrinsics(*size, field_of_view), look_at(position, target, roll))


def photograph(scene, camera, effects=NO_EFFECTS):
    lens, renderer = Lens.of(camera), Renderer(scene, QUICK, 0)
    ids, depth = renderer.ids_and_depth(lens.pinhole)
    capture = Capture(renderer.colour(lens.pinhole, 0), depth, ids)
    return Darkroom(scene, 0, 1).frame(0, Shot(lens, effects, None, 0), capture)


def rays(camera):
    """(H, W, 3) world directions with a depth of 1, written out from OpenCV's definitions."""
    u, v = np.meshgrid(np.arange(camera.width), np.arange(camera.height))
    (fx, _, cx), (_, fy, cy), _ = camera.K
    return np.dstack([(u - cx) / fx, (v - cy) / fy, np.ones(u.shape)]) @ camera.camera_to_world[:3, :3].T


def ball_depth(camera, centre, radius):
    """(H, W) depth of a sphere, NaN beside it."""
    directions, offset = rays(camera), np.subtract(centre, camera.camera_to_world[:3, 3])
    a, b = (directions**2).sum(axis=2), directions @ offset
    with np.errstate(invalid="ignore"):
        return (b - np.sqrt(b * b - a * (offset @ offset - radius**2))) / a


def iou(a, b):
    return (a & b).sum() / (a | b).sum()
