"""A user's own OBJ or GLB plants."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tomatoforge.core.classes import FRUIT
from tomatoforge.core.settings import Range
from tomatoforge.lsystem.imports.foreign import ForeignSource, Piece, UserPath
from tomatoforge.lsystem.mesh import split_faces
from tomatoforge.lsystem.plant import Plant
from tomatoforge.lsystem.source import ONE_OR_MORE
from tomatoforge.lsystem.surfaces import Array

_WELD_M = 1e-5


def _known_format(path: Path) -> Path:
    if path.suffix.lower() not in (".obj", ".glb"):
        raise ValueError(f"{path.name} is neither .obj nor .glb")
    return path


MeshPath = Annotated[UserPath, AfterValidator(_known_format)]


def usual_up(path: Path) -> str:
    return "y" if path.suffix.lower() == ".glb" else "z"


class MeshFiles(ForeignSource):
    crop: Literal["files"] = "files"
    files: Annotated[tuple[MeshPath, ...], *ONE_OR_MORE]
    """OBJ or GLB files of one plant each, with its base at the origin. The seed chooses among them."""
    up: Literal["x", "y", "z"] | None = None
    """null is y for GLB and z for OBJ."""

    def grow(self, days: float, seed: int, lower_at: float | None) -> Plant:
        path = self.files[seed % len(self.files)]
        return _load(self.model_dump_json(), path, path.stat().st_mtime_ns if path.exists() else 0)

    def days_of_stage(self, stage: str, lower_at: float | None) -> Range:
        return (0.0, 0.0)


@lru_cache(maxsize=16)
def _load(settings: str, path: Path, modified: int) -> Plant:
    """Every scene asks for the same few files, so they are kept until they or the settings change."""
    from tomatoforge.lsystem.imports.reading import read_pieces  # trimesh is slow to import

    source = MeshFiles.model_validate_json(settings)
    pieces = source.classified(read_pieces(path), source.up or usual_up(path), path)
    others = [replace(piece, organ=i) for i, piece in enumerate(pieces) if piece.kind != FRUIT]
    fruit = _single_fruit([piece for piece in pieces if piece.kind == FRUIT], first_id=len(pieces))
    return source.plant_of([*others, *fruit], path)


def _single_fruit(pieces: Sequence[Piece], first_id: int) -> Iterator[Piece]:
    """A fruit is a connected surface, even across seams and materials."""
    if not pieces:
        return
    corners = np.concatenate([piece.vertices[piece.faces] for piece in pieces]).reshape(-1, 3)
    welded = np.unique((corners / _WELD_M).round().astype(np.int64), axis=0, return_inverse=True)[1].reshape(
        -1, 3
    )
    edges = (welded[:, :2].ravel(), welded[:, 1:].ravel())
    graph = coo_array((np.ones(len(edges[0]), bool), edges), shape=(welded.max() + 1,) * 2)
    fruit_of_face = connected_components(graph, directed=False)[1][welded[:, 0]]
    ends = np.cumsum([len(piece.faces) for piece in pieces])[:-1]
    for piece, fruits in zip(pieces, np.split(fruit_of_face, ends), strict=True):
        for fruit, used, faces in split_faces(piece.faces, fruits):
            yield _part(piece, used, faces, first_id + fruit)


def _part(piece: Piece, used: Array, faces: Array, organ: int) -> Piece:
    normals, colours, uvs = (
        values[used] if values is not None and values.ndim == 2 else values
        for values in (piece.normals, piece.colours, piece.uvs)
    )
    return replace(
        piece,
        vertices=piece.vertices[used],
        faces=faces,
        normals=normals,
        colours=colours,
        uvs=uvs,
        organ=organ,
    )
