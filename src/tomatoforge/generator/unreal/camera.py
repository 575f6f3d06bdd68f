"""The simulator's camera: placing it, letting the picture settle, and fetching one frame's images."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.pictures import Picture
from tomatoforge.generator.light import Flash, Lighting
from tomatoforge.generator.unreal.airsim_settings import ANNOTATION, DEPTH_PLANAR, SCENE
from tomatoforge.generator.unreal.axes import ned_pose, to_ned
from tomatoforge.generator.unreal.canvas import Canvas
from tomatoforge.generator.unreal.connection import Connection
from tomatoforge.generator.unreal.lights import DOME_RADIUS
from tomatoforge.generator.unreal.manifest import FLASH_TAG, LAYER

SKY_BEYOND = DOME_RADIUS / 8  # metres of depth; the dome is farther even in the corner of a wide view
_ATTEMPTS = 5  # at a frame
_NAME = "front_center"  # it sits at the vehicle's origin
_FIRST_SETTLING = 8  # times as long, while a new level's light builds up
_FARTHEST_NEAR_PLANE = 2.0  # centimetres

T = TypeVar("T")


class BadFrameError(TomatoforgeError):
    """A fault that may pass, so the frame is asked for again."""


def retried(attempt: Callable[[], T]) -> T:
    for _ in range(_ATTEMPTS - 1):
        with suppress(BadFrameError):
            return attempt()
    return attempt()


@dataclass(frozen=True, eq=False)
class Images:
    """As the simulator sent them, the size of the canvas."""

    colour: Picture
    depth: NDArray[np.float32]  # metres along the optical axis; 0 for the sky
    labels: Picture


class SimulatorCamera:
    def __init__(self, connection: Connection, lighting: Lighting, settle: int) -> None:
        """`settle` frames are thrown away after each move, for Lumen and the exposure to catch up."""
        self._call, self._key, self._settle = connection.call, lighting.key, settle
        self._cold = True

    def shoot(self, canvas: Canvas) -> Images:
        from cosysairsim import ImageRequest

        pose = canvas.camera.camera_to_world
        position, attitude = ned_pose(pose)
        self._call("simSetVehiclePose", _pose(position, attitude), True)
        self._call("simSetCameraFov", _NAME, canvas.field_of_view)
        if isinstance(self._key, Flash):
            self._move_flash(_pose(to_ned((pose @ (*self._key.offset, 1))[:3]), attitude))
        colour = colour_request()
        for _ in range(self._settle * (_FIRST_SETTLING if self._cold else 1)):
            self._call("simGetImages", [colour])
        self._cold = False
        self._check_near_plane()
        depth = ImageRequest(_NAME, DEPTH_PLANAR, True, False)
        labels = ImageRequest(_NAME, ANNOTATION, False, False, LAYER)
        replies = self._call("simGetImages", [colour, depth, labels])  # one call, so one frame
        if len(replies) != 3:
            raise BadFrameError(f"the simulator sent {len(replies)} images instead of 3")
        for name, reply in zip(("colour", "depth", "label"), replies, strict=True):
            _check_reply(name, reply, canvas, position, attitude)
        metres = np.array(replies[1].image_data_float, np.float32).reshape(canvas.size[::-1])
        metres[~((metres > 0) & (metres < SKY_BEYOND))] = 0
        return Images(_picture(replies[0]), metres, _picture(replies[2]))

    def _move_flash(self, pose: Any) -> None:
        found = self._call("simListSceneObjectsTags", FLASH_TAG)
        if not found or not self._call("simSetObjectPose", found[0][0], pose, True):
            raise TomatoforgeError("the level's flash cannot be moved; run 'unreal build --force'")

    def _check_near_plane(self) -> None:
        near = self._call("simGetCameraInfo", _NAME).proj_mat.matrix[2][3]
        if near > _FARTHEST_NEAR_PLANE:
            raise BadFrameError(
                f"the simulator hides all within {near:g} cm of the camera; set Near Clip Plane to 1 in the "
                "project's settings"
            )


def colour_request() -> Any:
    from cosysairsim import ImageRequest

    return ImageRequest(_NAME, SCENE, False, False)


def _pose(position: NDArray[np.float64], attitude: Rotation) -> Any:
    from cosysairsim import Pose, Quaternionr, Vector3r

    return Pose(Vector3r(*position.tolist()), Quaternionr(*attitude.as_quat().tolist()))


def _check_reply(
    name: str, reply: Any, canvas: Canvas, position: NDArray[np.float64], attitude: Rotation
) -> None:
    pixels = reply.width * reply.height
    if name == "depth":
        whole = len(reply.image_data_float) == pixels
    else:
        whole = len(reply.image_data_uint8) in (3 * pixels, 4 * pixels)
    if not pixels or not whole:
        said = f", and the simulator says: {reply.message}" if reply.message else ""
        raise BadFrameError(f"the {name} image is empty or cut short{said}")
    if (reply.width, reply.height) != canvas.size:
        raise TomatoforgeError(
            f"the {name} image is {reply.width}x{reply.height}, not {canvas.size[0]}x{canvas.size[1]}; "
            "settings.json needs that Width and Height for every ImageType"
        )
    place, turn = reply.camera_position, reply.camera_orientation
    away = np.linalg.norm(position - (place.x_val, place.y_val, place.z_val))
    turned = (
        attitude.inv() * Rotation.from_quat((turn.x_val, turn.y_val, turn.z_val, turn.w_val))
    ).magnitude()
    if away > 1e-3 or turned > 1e-3:
        raise BadFrameError(
            f"the camera is {away:.3f} m and {np.degrees(turned):.1f}° from the pose that it was given: it "
            "lags, or something else moves it"
        )


def _picture(reply: Any) -> Picture:
    """Older servers add alpha."""
    return np.frombuffer(reply.image_data_uint8, np.uint8).reshape(reply.height, reply.width, -1)[..., :3]
