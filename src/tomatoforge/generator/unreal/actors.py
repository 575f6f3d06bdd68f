"""Splitting a scene into actors, since the plugin gives one label to a whole mesh component.

A plant is one actor for each class of organ, and one for each fruit that is separated. Copies of a
specimen share their meshes.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.classes import FRUIT
from tomatoforge.generator.scene import PlacedPlant, Pose, Scene
from tomatoforge.generator.unreal.assets import Assets
from tomatoforge.generator.unreal.axes import to_unreal, yaw
from tomatoforge.generator.unreal.manifest import LAYER, ActorEntry, LabelEntry
from tomatoforge.generator.unreal.palette import BACKGROUND_INDEX
from tomatoforge.lsystem.exports.baking import BakedPart, bake
from tomatoforge.lsystem.mesh import Mesh
from tomatoforge.lsystem.plant import Detail

_PROP_COLOUR_STEPS = 6  # to a channel; OBJ has no vertex colours, so each shade of a prop is a mesh


class Cast:
    """The actors of a scene, and what their labels mean. `separated` holds the organ ids of fruit."""

    def __init__(self, scene: Scene, separated: NDArray[np.int64], assets: Assets) -> None:
        self._scene, self._separated, self._assets = scene, np.sort(separated), assets
        self.actors: list[ActorEntry] = []
        # Props have a label too, so that black means only the sky, or a fault.
        self.labels = {BACKGROUND_INDEX: LabelEntry(organ="background")}
        copies: dict[tuple[int, Detail], list[PlacedPlant]] = defaultdict(list)
        for plant in scene.plants:
            copies[plant.specimen, plant.detail].append(plant)
        for (specimen, detail), plants in copies.items():
            self._add_plants(specimen, detail, plants)
        self._add_props()

    def _add_plants(self, specimen: int, detail: Detail, plants: list[PlacedPlant]) -> None:
        mesh, source = self._scene.mesh(specimen, detail), self._scene.specimens[specimen]
        kinds = source.organs.kind[mesh.face_organ]
        names = [f"plant{specimen}_{detail}_{organ}" for organ in source.classes]
        for kind, part in zip(np.unique(kinds), bake(mesh, kinds, names), strict=True):
            rows = mesh.face_organ[kinds == kind]
            self._assets.add_material(part, source.classes[kind])
            if kind == FRUIT:
                self._add_fruit(part, rows, plants)
                continue
            self._assets.add_mesh(part.name, part)
            for plant in plants:
                self._place(part.name, plant.pose, self._label(plant, int(rows[0])))

    def _add_fruit(self, part: BakedPart, rows: NDArray[np.uint32], plants: list[PlacedPlant]) -> None:
        """`rows` (F,) is each face's organ. Fruit that no copy separates are one mesh that all share."""

        @cache
        def mesh_of(group: frozenset[int]) -> str:
            name = f"{part.name}{len(self._assets.meshes)}"
            return self._assets.add_mesh(name, part, np.isin(rows, list(group)))

        every = frozenset(np.unique(rows).tolist())
        own = [every & self._separated_rows(plant) for plant in plants]
        anywhere = frozenset().union(*own)
        for plant, alone in zip(plants, own, strict=True):
            for row in sorted(alone):
                self._place(mesh_of(frozenset([row])), plant.pose, self._label(plant, row))
            if rest := every - alone:
                index = self._label(plant, min(rest), not_separated=True)
                for group in filter(None, (rest & anywhere, rest - anywhere)):
                    self._place(mesh_of(group), plant.pose, index)

    def _separated_rows(self, plant: PlacedPlant) -> set[int]:
        first, past = self._scene.first_ids[plant.id - 1 : plant.id + 1]
        return set((self._separated[slice(*self._separated.searchsorted((first, past)))] - first).tolist())

    def _add_props(self) -> None:
        meshes: dict[Mesh, list[str]] = {}
        for placement in self._scene.placements:
            if (props := self._scene.assemblies[placement.assembly].props) is None:
                continue
            if props not in meshes:
                meshes[props] = list(self._prop_meshes(props, f"props{len(meshes)}"))
            for name in meshes[props]:
                self._place(name, placement.pose, BACKGROUND_INDEX)

    def _prop_meshes(self, props: Mesh, name: str) -> Iterator[str]:
        steps = _PROP_COLOUR_STEPS
        shades = (np.sqrt(props.colours[props.faces].mean(axis=1)) * steps).astype(int).clip(0, steps - 1)
        looks = np.ravel_multi_index((props.face_material, *shades.T), (256, steps, steps, steps))
        distinct, face_part = np.unique(looks, return_inverse=True)
        for part in bake(props, face_part, [f"{name}_{number}" for number in range(len(distinct))]):
            self._assets.add_material(part)
            yield self._assets.add_mesh(part.name, part)

    def _label(self, plant: PlacedPlant, row: int, not_separated: bool = False) -> int:
        source, index = self._scene.specimens[plant.specimen], BACKGROUND_INDEX + len(self.labels)
        self.labels[index] = LabelEntry(
            organ=source.classes[source.organs.kind[row]],
            plant=plant.id,
            stage=source.stage,
            organ_id=int(self._scene.first_ids[plant.id - 1]) + row,
            not_separated=not_separated,
        )
        return index

    def _place(self, mesh: str, pose: Pose, index: int) -> None:
        location = to_unreal(pose.position)
        self.actors.append(
            ActorEntry(mesh=mesh, location=location, yaw=yaw(pose.turn), tag=f"{LAYER}_{index}")
        )
