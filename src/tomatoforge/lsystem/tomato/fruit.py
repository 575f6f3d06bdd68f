"""All of a plant's fruit: ribbed surfaces of revolution, each under a calyx on a jointed pedicel."""

import numpy as np

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.lsystem.mesh import Mesh
from tomatoforge.lsystem.plant import Detail
from tomatoforge.lsystem.surfaces import Array, batch_mesh, floats, frames_about, grid_faces, smoothstep, unit
from tomatoforge.lsystem.tomato.hanging import Hanging
from tomatoforge.lsystem.tomato.individual import Individual
from tomatoforge.lsystem.tomato.materials import (
    BLEMISHED_SKIN,
    DULL_SKIN,
    PLAIN_SKIN,
    STRIPED_SKIN,
    fruit_materials,
    sepal_material,
)
from tomatoforge.lsystem.tomato.skin import skin_colours
from tomatoforge.lsystem.tomato.whorls import PARTS, ROWS, pedicel_meshes, whorl_mesh
from tomatoforge.lsystem.tubes import Paths
from tomatoforge.lsystem.turtle import DOWN, Placed
from tomatoforge.lsystem.variation import Chance, uniforms

# Segments round a fruit of 3 cm; larger fruit get more.
_SEGMENTS = {"close": 26, "near": 14, "far": 7}
_FEWEST_SEGMENTS = 5
_MOST = 3000  # on a plant; the time to hang a crowd of them grows with its square
_MANY = 110  # fruit; a plant with more gives each fewer segments
_SCAR = (0.16, 0.11, 0.045)


class Fruits:
    def __init__(self, plant: Individual, placed: Placed, stalks: Paths, stems: Paths) -> None:
        self.plant, modules = plant, placed.modules
        if len(modules) > _MOST:
            raise TomatoforgeError(
                f"the plant would carry {len(modules)} fruit, and the limit is {_MOST}; ask for fewer "
                "trusses.flowers, stem.trusses or stem.count"
            )
        self.ids = np.array([m.organ for m in modules], np.int64)
        self.diameter = np.array([plant.fruit_diameter(m.age, m.size) for m in modules], np.float32)
        self.ripening = np.array([plant.ripening(m.age) for m in modules], np.float32)
        self.draws = uniforms(plant.seed, "fruit", self.ids, 13)
        self.filled = np.minimum(self.diameter / plant.diameter, 1)
        self.ribbing = plant.ribbing * (0.5 + 0.8 * self.draws[0])
        self.elongation = plant.elongation * (0.95 + 0.1 * self.draws[1])
        self.hollow = 0.07 + 0.3 * np.sqrt(self.ribbing) / np.maximum(self.elongation, 1) ** 2
        self.pedicel = (
            (0.01 + 0.2 * plant.diameter) * (0.8 + 0.4 * self.draws[2]) * (0.75 + 0.25 * self.filled)
        )

        # The pedicel leaves the rachis straight, and bends at its joint under the fruit's weight.
        self.bases, self.outward = placed.positions, placed.frames[:, 0]
        weight = (0.25 + (0.3 + 28 * self.diameter) * self.filled * (0.4 + self.draws[3]))[:, None]
        tilt = 0.9 * weight * (uniforms(plant.seed, "tilt", self.ids, 3).T - 0.5)
        axes = -unit(self.outward + tilt + weight * floats(DOWN))
        joints = self.bases + 0.6 * self.pedicel[:, None] * self.outward
        radius = self.diameter / 2
        self.top = radius * self._profile(floats([np.pi]))[1][:, 0]
        centres = joints - axes * (0.4 * self.pedicel + radius * self.elongation)[:, None]
        # Full shoulders and lumps stand a little proud of the spheroid.
        out, height = self._profile(np.linspace(0, np.pi, 17))
        proud = np.hypot(out, height / self.elongation[:, None]).max(axis=1)
        bound = radius * (proud - 0.01 + 0.045 * np.sqrt(self.ribbing))
        hanging = Hanging(centres, axes, bound, bound * self.elongation)
        hanging.settle(joints, stalks, stems)
        self.centres, self.frames = hanging.centres, frames_about(hanging.axes)

    @property
    def ripeness(self) -> Array:
        return np.clip(self.ripening, 0, 1)

    @property
    def tops(self) -> Array:
        return self.centres + self.frames[:, 2] * self.top[:, None]

    def meshes(self, detail: Detail, skins: Array, stalks: Array) -> list[Mesh]:
        """skins, stalks: (n,) rows in the plant's table."""
        thickness = (0.0004 + 0.025 * self.plant.diameter) * (0.5 + 0.5 * self.filled)
        ends = (self.bases, self.outward, self.tops, self.frames[:, 2])
        reach = 0.4 * self.pedicel + self.diameter / 2 * self.elongation - self.top
        usual = _SEGMENTS[detail] * max(self.plant.diameter / 0.03, 1) ** 0.65
        usual *= min(_MANY / max(len(self.ids), 1), 1) ** 0.3
        is_small = self.filled < 0.5
        return [
            self._skins(max(round(0.6 * usual), _FEWEST_SEGMENTS), is_small, skins),
            self._skins(max(round(usual), _FEWEST_SEGMENTS), ~is_small, skins),
            self._calyces(detail, stalks),
            *pedicel_meshes(self.plant, detail, *ends, reach, thickness, stalks),
        ]

    def _profile(self, polar: Array) -> tuple[Array, Array]:
        """Distance from the axis and height (n, k), in radii, at angles from the blossom end."""
        out, height = np.abs(np.sin(polar)), -np.cos(polar)
        elongation, hollow = self.elongation[:, None], self.hollow[:, None]
        blocky = 0.05 + 0.08 * self.ribbing[:, None] + 0.12 * np.clip(elongation - 1, 0, 1)
        taper = 0.02 + 0.07 * self.draws[4][:, None]
        point = (0.1 * self.draws[5][:, None] ** 3 - 0.3 * hollow + 0.02) * np.exp(-((polar / 0.3) ** 2))
        dip = hollow * np.exp(-(((np.pi - polar) / 0.45) ** 2))
        widened = out * (1 + blocky * height**2 + taper * height)
        return widened, elongation * (height - dip - point)

    def _skins(self, segments: int, chosen: Array, organs: Array) -> Mesh:
        rows = segments // 2 + 1 + 2 * (segments > 12)
        polar = np.linspace(0, np.pi, rows, dtype=np.float32)
        if segments > 20:
            polar[1] *= 0.3  # the ring that bounds the blossom scar
        around = np.linspace(0, 2 * np.pi, segments, endpoint=False, dtype=np.float32)
        out, height = (values[chosen, :, None] for values in self._profile(polar))
        ribbing = self.ribbing[chosen, None, None]
        count, phase, lump, streak = self.draws[6:10, chosen, None, None] * np.float32(2 * np.pi)

        # Creases of uneven spacing and depth run down from the stalk, and fade towards the blossom end.
        creases = np.round(4 + ribbing * 5 + count / 2)
        uneven = around + 0.22 * np.sin(2 * around + lump) + 0.1 * np.sin(3 * around + streak)
        crease = (1 - np.abs(np.sin(creases * uneven / 2 + phase))) ** 1.5 * (
            1 + 0.5 * np.sin(3 * around + phase)
        )
        fade = ((0.25 + 0.75 * smoothstep(1.2, 2.5, polar)) * np.abs(np.sin(polar)) ** 0.5)[:, None]
        lumps = np.sin(2 * around + lump) + 0.7 * np.sin(3 * around + streak + 1.5 * polar[:, None])
        swell = (
            1
            - 0.17 * ribbing * (crease - 0.25) * fade * (segments > 12)
            + (0.008 + 0.04 * np.sqrt(ribbing)) * lumps * out
        )
        # A coarse mesh is widened so that its faces straddle the true surface.
        swell *= (self.diameter[chosen] / 2 * (1 + 2.6 / segments**2))[:, None, None]
        local = np.stack(
            [out * np.cos(around) * swell, out * np.sin(around) * swell, height * swell], axis=-1
        )
        normals = np.cross(np.roll(local, -1, 2) - np.roll(local, 1, 2), np.gradient(local, axis=1))
        normals[:, 0], normals[:, -1] = (0, 0, -1), (0, 0, 1)

        streaks = 0.45 * lumps + 0.35 * np.sin(7 * uneven + streak) + crease * np.sqrt(ribbing)
        area = (1 - np.cos(polar)) / 2
        colours = skin_colours(self.plant, self.ripening[chosen], area, streaks, self.draws[10, chosen])
        if segments > 20:
            colours[:, 0] = _SCAR

        closed, frames = np.arange(segments + 1) % segments, self.frames[chosen, None]
        vertices = local[:, :, closed] @ frames + self.centres[chosen, None, None]
        uvs = np.stack(
            np.broadcast_arrays(np.linspace(0, 1, segments + 1), polar[:, None] / np.pi * 0.99), axis=-1
        )
        faces = grid_faces(rows, segments + 1)
        ring, upper = faces[:, 0] // (segments + 1), np.arange(len(faces)) % 2 == 1
        faces = faces[~np.where(upper, ring == rows - 2, ring == 0)]  # these collapse at the poles
        finish = DULL_SKIN if Chance.of(self.plant.seed, "finish").random() < 0.3 else PLAIN_SKIN
        is_striped = (self.plant.unripe_colour == "striped") & (self.ripening[chosen] < 0.5)
        is_blemished = (self.draws[12, chosen] < 0.3 * self.plant.wear) & (self.filled[chosen] > 0.8)
        material = np.select([is_striped, is_blemished], [STRIPED_SKIN, BLEMISHED_SKIN], finish)
        normals = unit(normals)[:, :, closed] @ frames
        return batch_mesh(
            vertices, normals, uvs, colours[:, :, closed], faces, organs[chosen], fruit_materials(), material
        )

    def _calyces(self, detail: Detail, organs: Array) -> Mesh:
        plant, count = self.plant, len(self.ids)
        own = uniforms(plant.seed, "sepal", self.ids, 3 * PARTS).T.reshape(count, 3, PARTS, 1)
        along = np.linspace(0, 1, ROWS[detail], dtype=np.float32)
        length = plant.sepal * (0.6 + 0.4 * self.filled)[:, None, None] * (0.8 + 0.4 * own[:, 0])
        # Sepals clasp a young fruit, lie on a filling one, and curl back from a ripe one.
        lift = (
            (plant.sepal_lift + 0.25 * self.ripeness[:, None, None] + 0.9 * (own[:, 1] - 0.5)) * 2.3
            + 2 * self.hollow[:, None, None]
            - 0.3
        )
        opened = smoothstep(0.1, 0.55, self.filled)[:, None, None]
        mean_slope = ((-0.25 + 0.5 * lift * along**1.5) * opened - 0.9 * along * (1 - opened)).astype(
            np.float32
        )
        out, height = length * along * np.cos(mean_slope), length * along * np.sin(mean_slope)
        radius = self.diameter[:, None, None] / 2
        polar = np.pi - np.arcsin(np.minimum(out / radius / 1.12, 1))
        skin = self._profile(polar.reshape(count, PARTS * len(along)))[1].reshape(out.shape) * radius
        skin += 0.0005 + 0.03 * radius - self.top[:, None, None]
        height = np.where(out < 1.05 * radius, np.maximum(height, skin), height)
        colour = floats(plant.leaf_colour) * 0.45 + floats(plant.stem_colour) * 0.4
        spin = self.draws[11, :, None, None] * 7 + (own[:, 2] - 0.5) * (0.3 + 0.7 * along**2)
        width = (0.0008 + 0.08 * length).astype(np.float32)
        return whorl_mesh(
            self.tops, self.frames, out, height, spin, width, colour, organs, sepal_material(), detail
        )
