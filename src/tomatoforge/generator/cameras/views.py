"""Proposals for each kind of shot. They know the aisle and the organs, but not what blocks the view."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.classes import FLOWER, FRUIT, LEAF
from tomatoforge.generator.cameras.settings import CameraSettings
from tomatoforge.generator.scene import PlacedPlant, Scene

Point = NDArray[np.float64]
_ROW_CLEARANCE = 0.3  # metres from a row's centre line, inside which a camera would be among the stems
_MACRO_DISTANCE = 0.12, 0.25
_SUBJECTS = {"truss": {FRUIT: 0.9, FLOWER: 0.1}, "macro": {FRUIT: 0.5, FLOWER: 0.3, LEAF: 0.2}}


@dataclass(frozen=True, eq=False)
class Aim:
    position: Point
    target: Point
    subject: int = 0  # the id of an organ that should be seen
    subject_centre: Point | None = None

    @property
    def towards_subject(self) -> Point:
        return (self.target if self.subject_centre is None else self.subject_centre) - self.position


class Views:
    def __init__(self, scene: Scene, settings: CameraSettings) -> None:
        self._scene, self._settings, self._aisle = scene, settings, scene.aisle
        # An aisle at the edge of the planting has a row on one side only.
        self._sides = [y for y in scene.aisle.y if np.isclose(scene.row_lines, y).any()]
        self._middle = float(np.mean(scene.aisle.y))

    def proposer(self, view: str, random: np.random.Generator) -> Callable[[], Aim]:
        """For one frame of any view but the trolley's."""
        if view not in _SUBJECTS:
            return partial(
                {"aisle": self._side_on, "along": self._along, "overview": self._overview}[view], random
            )
        # The class is drawn once, or flowers, which stand in the open, would win most of the retries.
        wanted = random.choice(list(_SUBJECTS[view]), p=list(_SUBJECTS[view].values()))
        distances = self._settings.truss_distance if view == "truss" else _MACRO_DISTANCE
        return partial(self._close_up, random, distances, wanted)

    def _side_on(self, random: np.random.Generator) -> Aim:
        position, row = self._facing_a_row(random)
        swing, tilt = np.radians(random.uniform(*self._settings.aisle_swing, 2)) * (1, 0.5)
        ahead = abs(row - position[1])
        return Aim(
            position, np.array([position[0] + ahead * np.tan(swing), row, position[2] + ahead * np.tan(tilt)])
        )

    def _along(self, random: np.random.Generator) -> Aim:
        position = np.array([random.uniform(*self._aisle.x), self._middle, random.uniform(0.9, 1.9)])
        position[1] += random.uniform(-0.15, 0.15)
        ahead = random.choice([-2.0, 2.0]), random.uniform(-1, 1), random.uniform(-0.8, 0.3)
        return Aim(position, position + ahead)

    def _overview(self, random: np.random.Generator) -> Aim:
        base, top = self._aisle.canopy
        position = np.array([random.uniform(*self._aisle.x), self._middle, top + random.uniform(0.3, 0.8)])
        around = random.uniform(0, 2 * np.pi)
        ahead = random.uniform(0.6, 2.5) * np.array([np.cos(around), np.sin(around), 0])
        return Aim(position, position + ahead - (0, 0, min(top - base, 0.8) + 0.6))

    def trolley(self, random: np.random.Generator, frames: int) -> list[Aim]:
        position, row = self._facing_a_row(random)
        step = random.uniform(*self._settings.trolley_step) * random.choice([-1, 1])
        stops = np.mean(self._aisle.x) + step * (np.arange(frames) - (frames - 1) / 2)
        return [Aim(np.array([x, *position[1:]]), np.array([x, row, position[2]])) for x in stops]

    def is_in_the_open(self, position: Point) -> bool:
        """Above the floor, and in an aisle or over the crop."""
        in_a_row = np.abs(np.subtract(self._scene.row_lines, position[1])).min() < _ROW_CLEARANCE
        return bool(position[2] > 0.1 and (not in_a_row or position[2] > self._aisle.canopy[1]))

    def _facing_a_row(self, random: np.random.Generator) -> tuple[Point, float]:
        row = random.choice(self._sides)
        y = row + 2 * (self._middle - row) * random.uniform(*self._settings.aisle_distance)
        base, top = self._aisle.canopy
        z = base + (top - base) * random.uniform(*self._settings.aisle_height)
        return np.array([random.uniform(*self._aisle.x), y, z]), row

    def _close_up(self, random: np.random.Generator, distances: tuple[float, float], wanted: int) -> Aim:
        ids, centres, kinds, appeal = self._organs
        weights = appeal * (kinds == wanted) if wanted in kinds else appeal
        chosen = random.choice(len(ids), p=weights / weights.sum())
        around, up = random.uniform(-1.0, 1.0), random.uniform(-0.3, 0.95)
        outward = np.sign(self._middle - centres[chosen, 1])
        away = np.array([np.sin(around) * np.cos(up), outward * np.cos(around) * np.cos(up), np.sin(up)])
        distance = random.uniform(*distances)
        off_centre = random.normal(0, 0.11 * distance, 3)
        centre = centres[chosen]
        return Aim(centre + distance * away, centre + off_centre, int(ids[chosen]), centre)

    def _plants_in_reach(self) -> list[PlacedPlant]:
        """Those beside the aisle that may have an organ in it, or the organ that is nearest to it."""
        scene = self._scene
        rows = {row for row, line in enumerate(scene.row_lines) if np.isclose(self._sides, line).any()}
        beside = [plant for plant in scene.plants if plant.row in rows]
        away = np.abs(np.array([plant.pose.position[0] for plant in beside]) - np.mean(self._aisle.x))
        reach = max(np.hypot(*specimen.organs.centre[:, :2].T).max() for specimen in scene.specimens)
        return list(compress(beside, away <= away.min() + np.ptp(self._aisle.x) / 2 + 2 * reach))

    @cached_property
    def _organs(self) -> tuple[NDArray, ...]:
        """Id, centre, class and appeal to a photographer of the organs in the rows beside the aisle."""
        scene, middle, parts = self._scene, np.mean(self._aisle.x), []
        for plant in self._plants_in_reach():
            organs = scene.specimens[plant.specimen].organs
            ids = scene.first_ids[plant.id - 1] + np.arange(len(organs.id))
            # People photograph large and ripening fruit, though most fruit are small and green.
            appeal = np.nan_to_num(organs.diameter / 0.03, nan=1.0) ** 1.5 * (1 + 1.5 * (organs.ripeness > 0))
            parts.append((ids, plant.pose.apply(organs.centre), organs.kind, appeal))
        ids, centres, kinds, appeal = map(np.concatenate, zip(*parts, strict=True))
        away = np.abs(centres[:, 0] - middle)
        near = away <= max(np.ptp(self._aisle.x) / 2, away.min())
        return ids[near], centres[near], kinds[near], appeal[near].astype(np.float64) + 1e-9
