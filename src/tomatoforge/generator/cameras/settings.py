"""Settings of the cameras."""

from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, model_validator

from tomatoforge.core.settings import Range, Settings, Weights, span
from tomatoforge.generator.cameras.calibration import CalibrationOrFile
from tomatoforge.generator.cameras.effects import EffectSettings
from tomatoforge.generator.cameras.pinhole import look_at
from tomatoforge.generator.light import Triple

_FARTHEST = 1000  # metres
_Row = tuple[float, float, float, float]


class ViewWeights(Weights):
    aisle: NonNegativeFloat = 2.0
    """Side-on to a row, from the aisle."""
    along: NonNegativeFloat = 0.5
    """Along the aisle."""
    overview: NonNegativeFloat = 0.3
    """From above the crop."""
    truss: NonNegativeFloat = 6.0
    """A hand-held close-up of fruit or flowers."""
    macro: NonNegativeFloat = 1.2
    """One organ, from 12 to 25 cm."""
    trolley: NonNegativeFloat = 0.0
    """A whole scene as one ordered sequence, from a trolley on the rails."""


class OwnPose(Settings):
    position: Triple | None = None
    """Metres. The origin is on the floor in the middle of the planting; rows run along X."""
    target: Triple | None = None
    """The point to look at."""
    camera_to_world: tuple[_Row, _Row, _Row, _Row] | None = None
    """In place of position and target, with OpenCV's camera axes."""

    @model_validator(mode="after")
    def _is_one_pose(self) -> Self:
        aimed = self.position is not None and self.target is not None and self.position != self.target
        if aimed == (self.camera_to_world is not None):
            raise ValueError("give a position and a different target, or camera_to_world alone")
        if np.abs([*(self.target or ()), *self.matrix[:3, 3]]).max() > _FARTHEST:
            raise ValueError(f"a pose must lie within {_FARTHEST} m of the origin; give it in metres")
        rotation = self.matrix[:3, :3]
        rigid = np.allclose(rotation @ rotation.T, np.eye(3), atol=2e-3) and np.linalg.det(rotation) > 0
        if not rigid or tuple(self.matrix[3]) != (0, 0, 0, 1):
            raise ValueError("camera_to_world must be a rotation and a translation, with 0 0 0 1 last")
        return self

    @property
    def matrix(self) -> NDArray[np.float64]:
        if self.position is None or self.target is None:
            return np.array(self.camera_to_world, np.float64)
        return look_at(self.position, self.target)


class CameraSettings(Settings):
    views: ViewWeights = ViewWeights()
    """How often each kind of shot is taken."""
    field_of_view: Annotated[Range, span(5, 130)] = (48.0, 78.0)
    """Degrees across the longer side."""
    roll: Annotated[Range, span(-180, 180)] = (-12.0, 12.0)
    """Degrees; a trolley stays level."""
    aisle_distance: Annotated[Range, span(0.1, 0.95)] = (0.42, 0.72)
    """From the row that an aisle or trolley camera faces, as a share of the row spacing."""
    aisle_height: Annotated[Range, span(0, 2)] = (0.1, 0.65)
    """Of those cameras, as a share of the way from the plants' bases to their tops."""
    aisle_swing: Annotated[Range, span(-80, 80)] = (-25.0, 25.0)
    """Degrees that an aisle camera turns away from square-on; it tilts by half as much."""
    truss_distance: Annotated[Range, span(0.1, 3)] = (0.2, 0.6)
    """Metres."""
    trolley_step: Annotated[Range, span(0.001, 2)] = (0.08, 0.08)
    """Metres between a trolley's frames."""
    poses: tuple[OwnPose, ...] = ()
    """Your own poses, taken in turn in every scene in place of the views: {position: [x, y, z], target:
    [x, y, z]} or {camera_to_world: 4 rows}."""
    calibration: CalibrationOrFile | None = None
    """Your own lens in place of field_of_view: an OpenCV calibration file, or {size, camera_matrix,
    distortion}."""
    effects: EffectSettings = EffectSettings()
