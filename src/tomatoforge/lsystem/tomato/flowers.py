"""All of a plant's flowers: five sepals and five petals round a cone of stamens, opening with age."""

import numpy as np

from tomatoforge.lsystem.mesh import Mesh
from tomatoforge.lsystem.plant import Detail
from tomatoforge.lsystem.surfaces import Array, floats, frames_about, mix, smoothstep, unit
from tomatoforge.lsystem.tomato.individual import BUD_DAYS, FLOWER_DAYS, Individual
from tomatoforge.lsystem.tomato.materials import petal_material, sepal_material
from tomatoforge.lsystem.tomato.whorls import PARTS, ROWS, pedicel_meshes, whorl_mesh
from tomatoforge.lsystem.tubes import Paths, sweep
from tomatoforge.lsystem.turtle import DOWN, Placed
from tomatoforge.lsystem.variation import uniforms

_BUD, _PETAL, _STAMEN, _WITHERED = (
    (0.3, 0.42, 0.07),
    (0.85, 0.68, 0.035),
    (0.8, 0.55, 0.02),
    (0.42, 0.28, 0.09),
)


class Flowers:
    def __init__(self, plant: Individual, placed: Placed) -> None:
        self.plant = plant
        self.ids = np.array([m.organ for m in placed.modules], np.int64)
        self.age = np.array([m.age for m in placed.modules], np.float32)
        self.draws = uniforms(plant.seed, "flower", self.ids, 2 + PARTS)
        grown = 0.2 + 0.8 * smoothstep(-1.4 * BUD_DAYS, 0, self.age)
        self.size = (0.0105 + 0.07 * plant.diameter) * grown * (0.9 + 0.2 * self.draws[0])
        self.bases, self.outward = placed.positions, placed.frames[:, 0]
        axes = unit(self.outward + (1.1 * grown**2)[:, None] * floats(DOWN))
        self.frames = frames_about(axes)
        self.centres = self.bases + (0.8 * self.outward + 0.5 * axes) * self.size[:, None]

    @property
    def is_open(self) -> Array:
        return (self.age >= 0) & (self.age < FLOWER_DAYS)

    def meshes(self, detail: Detail, organs: Array, stalks: Array) -> list[Mesh]:
        """organs, stalks: (n,) rows in the plant's table."""
        withered = smoothstep(FLOWER_DAYS - 1.5, FLOWER_DAYS + 1.5, self.age)
        opened = smoothstep(-2, 0.7, self.age)
        yellow = mix(mix(_BUD, _PETAL, smoothstep(-4, -0.5, self.age)), _WITHERED, withered)
        green = floats(self.plant.stem_colour)
        petal = self.size * (0.7 + 0.3 * opened) * (1 - 0.3 * withered)
        meshes = [
            self._whorl(detail, petal, 0.19, opened * (1 - 0.8 * withered) * 1.15, 0.0, yellow, organs),
        ]
        if detail == "far":
            return meshes
        axes = self.frames[:, 2]
        stations = floats([0, 0.25, 0.6, 0.75] if detail == "close" else [0, 0.3, 0.75])
        widths = np.interp(stations, (0, 0.25, 0.6, 0.75), (0.11, 0.16, 0.09, 0.01))
        points = self.centres[:, None] + axes[:, None] * (self.size[:, None] * stations)[..., None]
        colour = mix(yellow, _STAMEN, opened * (1 - withered))[:, None]
        cone = Paths.of(points, self.size[:, None] * widths, colour, organs)
        ends = (self.bases, self.outward, self.centres, -axes)
        return [
            *meshes,
            self._whorl(
                detail, 0.8 * self.size, 0.1, 0.85 * opened, 0.63, np.tile(green, (len(axes), 1)), organs
            ),
            sweep(cone, 6 if detail == "close" else 3, petal_material()),
            *pedicel_meshes(self.plant, detail, *ends, 0.5 * self.size, 0.045 * self.size, stalks),
        ]

    def _whorl(
        self,
        detail: Detail,
        length: Array,
        width: float,
        opened: Array,
        spin: float,
        colour: Array,
        organs: Array,
    ) -> Mesh:
        """Petals, or sepals if `spin` sets them between the petals."""
        along = np.linspace(0, 1, ROWS[detail], dtype=np.float32)
        length, opened = (
            length[:, None, None],
            opened[:, None, None] * (0.85 + 0.3 * self.draws[2:].T[..., None]),
        )
        # The angle from the axis: a closed part bulges and meets the others; an open one sweeps back.
        closed = (0.75 if spin else 0.55) * (1 - along) + 0.04
        angle = closed + opened * (1.15 + 0.55 * along - closed)
        out, height = length * along * np.sin(angle), length * along * np.cos(angle)
        height -= 0.04 * length if spin else 0
        turn = 7 * self.draws[1, :, None, None] + spin
        half_width = width * length * (0.6 + 0.4 * np.minimum(opened, 1))
        material = sepal_material() if spin else petal_material()
        colour = colour[:, None, None, None]
        return whorl_mesh(
            self.centres, self.frames, out, height, turn, half_width, colour, organs, material, detail
        )
