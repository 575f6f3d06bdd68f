"""What mesh files and L-Py models share: classes by name, units and axes, and a `Plant` from pieces."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from tomatoforge.core.classes import (
    BACKGROUND,
    FLOWER,
    FRUIT,
    LEAF,
    STEM,
    TOMATO_CLASSES,
    TREE_CLASSES,
    TRUNK,
    ClassTable,
)
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.lsystem.mesh import Material, Mesh, Texture, join
from tomatoforge.lsystem.organs import OrganGroup, organ_table
from tomatoforge.lsystem.plant import Plant
from tomatoforge.lsystem.source import Source
from tomatoforge.lsystem.surfaces import Array, batch_mesh, face_areas, norm, unit

# Absolute, so that workers and resumed runs find the file from any folder.
UserPath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Units = Literal["m", "dm", "cm", "mm", "in"]

MAX_TRIANGLES = 5_000_000
_MAX_MATERIALS = 64
_SIZES_M = (0.005, 30.0)
_METRES = {"m": 1.0, "dm": 0.1, "cm": 0.01, "mm": 0.001, "in": 0.0254}
_TO_Z_UP = {"z": np.eye(3), "y": np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]), "x": np.roll(np.eye(3), -1, 1)}
_LOOKS = {  # the colour of a piece that has none, roughness and translucency
    BACKGROUND: ((0.5, 0.5, 0.5), 0.5, 0.0),
    LEAF: ((0.09, 0.2, 0.035), 0.5, 0.35),
    STEM: ((0.16, 0.25, 0.05), 0.55, 0.0),
    FLOWER: ((0.85, 0.68, 0.035), 0.6, 0.3),
    FRUIT: ((0.55, 0.04, 0.02), 0.25, 0.0),
    TRUNK: ((0.15, 0.11, 0.08), 0.8, 0.0),
}


@dataclass(frozen=True, eq=False)
class Piece:
    """Triangles that have the same names, in the file's own units."""

    names: tuple[str, ...]  # the most telling first
    vertices: Array
    faces: Array
    normals: Array | None = None
    colours: Array | None = None  # (3,) or (V, 3), linear
    uvs: Array | None = None
    texture: Texture | None = None
    organ: int = 0  # pieces of one organ share it
    ripeness: float = np.nan
    kind: int = 0  # set by `ForeignSource.classified`


class ForeignSource(Source):
    classes: dict[str, Literal["leaf", "stem", "flower", "fruit", "trunk", "ignore"]] = Field({})
    """Name: class. * and ? are wildcards, and case is ignored. A class's own name maps itself."""
    units: Units = "m"

    def class_table(self) -> ClassTable:
        return TREE_CLASSES if "trunk" in self.classes.values() else TOMATO_CLASSES

    def classified(self, pieces: Sequence[Piece], up: str, origin: Path) -> list[Piece]:
        """The pieces that are not ignored, with their classes, in metres with Z up."""
        classes = {names: self._class_of(names) for names in {piece.names for piece in pieces}}
        if unmapped := [names for names, name in classes.items() if name is None]:
            raise TomatoforgeError(
                f"{origin}: no class for {_listed(unmapped)}; add to `classes` a line such as "
                f"'{unmapped[0][0]}: leaf' (or stem, flower, fruit, trunk, ignore). "
                f"The names found are {_listed(list(classes))}"
            )
        kept = [
            replace(piece, kind=TREE_CLASSES.index(str(classes[piece.names])))
            for piece in pieces
            if classes[piece.names] != "ignore"
        ]
        return in_our_frame(kept, self.units, up, origin)

    def plant_of(self, pieces: Sequence[Piece], origin: Path, **traits: float) -> Plant:
        """From classified pieces. Every level of detail is the same mesh."""
        organs = organ_table(*(_group(organ, parts) for organ, parts in _by_organ(pieces).items()))
        material = cache(_material)
        if len({material(piece.kind, piece.texture) for piece in pieces}) > _MAX_MATERIALS:
            raise TomatoforgeError(f"{origin} has more than {_MAX_MATERIALS} textures; merge some")
        rows = organs.id.searchsorted([piece.organ for piece in pieces])
        mesh = join([_mesh(p, row, material(p.kind, p.texture)) for p, row in zip(pieces, rows, strict=True)])
        is_leaf = organs.kind[mesh.face_organ] == LEAF
        traits |= {
            "height_m": float(mesh.vertices[:, 2].max()),
            "leaf_area_m2": float(face_areas(mesh.vertices, mesh.faces[is_leaf]).sum()),
            "fruit_count": int((organs.kind == FRUIT).sum()),
        }
        evidence = {
            "ripening": organs.ripeness > 0,
            "fruiting": organs.kind == FRUIT,
            "flowering": organs.kind == FLOWER,
        }
        stage = next((stage for stage, seen in evidence.items() if seen.any()), "vegetative")
        return Plant(self.class_table(), organs, lambda detail: mesh, (), stage, traits)

    def _class_of(self, names: tuple[str, ...]) -> str | None:
        """The user's exact names come first, then their patterns, then the classes' own names."""
        lowered, table = [name.lower() for name in names], {k.lower(): v for k, v in self.classes.items()}
        exact = [table[name] for name in lowered if name in table]
        matched = [kind for name in lowered for pattern, kind in table.items() if fnmatchcase(name, pattern)]
        own = [name for name in lowered if name in self.class_table()[1:]]
        return next(iter([*exact, *matched, *own]), None)


def in_our_frame(pieces: Sequence[Piece], units: Units, up: str, origin: Path) -> list[Piece]:
    """The pieces that have triangles, in metres with Z up."""
    turn = _TO_Z_UP[up]
    kept = [
        replace(
            piece,
            vertices=piece.vertices @ turn * _METRES[units],
            normals=None if piece.normals is None else piece.normals @ turn,
        )
        for piece in pieces
        if len(piece.faces)
    ]
    if not kept:
        raise TomatoforgeError(f"{origin} gives no triangles")
    size = np.ptp(np.concatenate([piece.vertices for piece in kept]), axis=0).max()
    if not np.isfinite(size):
        raise TomatoforgeError(f"{origin} has vertices that are not numbers")
    if not _SIZES_M[0] <= size <= _SIZES_M[1]:
        raise TomatoforgeError(f"{origin} is {size:.3g} m across with `units: {units}`; set its true units")
    return kept


def prop_of(pieces: Sequence[Piece]) -> Mesh:
    """One mesh of something that is no plant."""
    material = cache(_material)
    return join([_mesh(piece, 0, material(BACKGROUND, piece.texture)) for piece in pieces])


def _listed(groups: Sequence[tuple[str, ...]], most: int = 40) -> str:
    """Each piece's most telling name comes before any second name."""
    names = list(
        dict.fromkeys(name for _, name in sorted(pair for names in groups for pair in enumerate(names)))
    )
    return ", ".join(map(repr, names[:most])) + (
        f" and {len(names) - most} more" if len(names) > most else ""
    )


def _by_organ(pieces: Sequence[Piece]) -> dict[int, list[Piece]]:
    organs: dict[int, list[Piece]] = {}
    for piece in pieces:
        organs.setdefault(piece.organ, []).append(piece)
    return organs


def _group(organ: int, pieces: Sequence[Piece]) -> OrganGroup:
    points, first = np.concatenate([piece.vertices for piece in pieces]), pieces[0]
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    if first.kind != FRUIT:
        return OrganGroup(np.array([organ]), first.kind, centre[None])

    return OrganGroup(
        np.array([organ]), FRUIT, centre[None], 0, _equator(points), np.clip(first.ripeness, 0, 1)
    )


def _equator(points: Array) -> float:
    """The mean width across a fruit's axis, which is where its width is least usual."""
    index = np.arange(150)
    height, turn = (index + 0.5) / len(index), np.radians(137.508) * index
    directions = np.column_stack(
        [np.sqrt(1 - height**2) * wave(turn) for wave in (np.cos, np.sin)] + [height]
    )
    widths = np.ptp(points @ directions.T, axis=0)
    axis = directions[np.abs(widths - np.median(widths)).argmax()]
    return float(widths[np.abs(directions @ axis) < 0.15].mean())


def _material(kind: int, texture: Texture | None) -> Material:
    _, roughness, translucency = _LOOKS[kind]
    return Material(TREE_CLASSES[kind], roughness=roughness, translucency=translucency, texture=texture)


def _mesh(piece: Piece, row: int, material: Material) -> Mesh:
    normals = piece.normals
    if normals is None or not (norm(normals) > 0.5).all():
        a, b, c = piece.vertices[piece.faces].transpose(1, 0, 2)
        normals = np.zeros_like(piece.vertices) + np.array([0, 0, 1e-16])  # where faces cancel out
        np.add.at(normals, piece.faces, np.cross(b - a, c - a)[:, None])
    colours = np.array(_LOOKS[piece.kind][0]) if piece.colours is None else np.minimum(piece.colours, 0.95)
    uvs = np.zeros(2) if piece.uvs is None else piece.uvs
    return batch_mesh(
        piece.vertices[None], unit(normals), uvs, colours, piece.faces, np.array([row]), [material]
    )
