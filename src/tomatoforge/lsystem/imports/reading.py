"""Read an OBJ or a GLB into named pieces."""

import io
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from PIL import Image

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.pictures import to_linear
from tomatoforge.lsystem.imports.foreign import MAX_TRIANGLES, Piece
from tomatoforge.lsystem.mesh import TEXTURE_SIZE, Texture
from tomatoforge.lsystem.noise import make_texture
from tomatoforge.lsystem.surfaces import Array

_UNNAMED = "(unnamed)"
_CUT_BUDGET = 600_000  # triangles that cutting out transparent texels may make of one plant
_FINEST_CUT = 1 / 48  # of the texture's width


def read_pieces(path: Path) -> list[Piece]:
    if not path.is_file():
        raise TomatoforgeError(f"the mesh file {path} does not exist")
    try:
        found = _read_obj(path) if path.suffix.lower() == ".obj" else _read_glb(path)
    except (ValueError, IndexError, KeyError, TypeError) as error:
        raise TomatoforgeError(f"{path} is damaged, or is no {path.suffix} file: {error}") from None
    if (count := sum(len(mesh.faces) for _, mesh, _ in found)) > MAX_TRIANGLES:
        raise TomatoforgeError(f"{path} has {count:,} triangles; the limit is {MAX_TRIANGLES:,}")
    textures = _Textures()
    pieces = [_piece(names, mesh, pose, textures) for names, mesh, pose in found]
    masked = sum(len(piece.faces) for piece, opaque in pieces if opaque is not None)
    return [
        piece if opaque is None else _cut_out(piece, opaque, _CUT_BUDGET / masked) for piece, opaque in pieces
    ]


_Found = list[tuple[tuple[str, ...], trimesh.Trimesh, Array]]


class _Neighbours(trimesh.resolvers.FilePathResolver):
    """Takes Windows paths too, and notes what trimesh would silently go without."""

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.lost: list[str] = []

    def get(self, name: str) -> bytes:
        try:
            return super().get(name.replace("\\", "/"))
        except (OSError, ValueError):
            self.lost.append(name)
            raise


def _read_obj(path: Path) -> _Found:
    # trimesh runs a piece's names together, and forgets a material without its MTL. So every change of
    # name starts an object that is called by its number in `names`.
    current = dict.fromkeys(("usemtl", "g", "o"), "")
    names: dict[tuple[str, ...], int] = {(_UNNAMED,): 0}

    def numbered(line: re.Match[str]) -> str:
        current[line[1]] = line[2].strip()
        number = names.setdefault(tuple(filter(None, current.values())) or (_UNNAMED,), len(names))
        return f"usemtl {current['usemtl'] or _UNNAMED}\no {number}"

    text = re.sub(r"(?m)^ +", "", path.read_text(encoding="utf-8-sig", errors="replace").replace("\t", " "))
    text = "o 0\n" + re.sub(r"(?m)^(usemtl|g|o)\b(.*)$", numbered, text)
    resolver = _Neighbours(str(path))
    scene = trimesh.load_scene(io.StringIO(text), "obj", resolver, split_objects=True, process=False)
    if lost := [name for name in resolver.lost if not name.lower().endswith(".mtl")]:
        raise TomatoforgeError(f"{path} needs the picture {lost[0]}; put it in the same folder")
    table = list(names)
    return [
        (table[int(name.split("_")[0])], mesh, np.eye(4))
        for name, mesh in scene.geometry.items()
        if isinstance(mesh, trimesh.Trimesh)
    ]


def _read_glb(path: Path) -> _Found:
    scene, found = trimesh.load_scene(path, "glb", process=False), []
    for node in scene.graph.nodes_geometry:
        pose, key = scene.graph[node]
        if isinstance(mesh := scene.geometry[key], trimesh.Trimesh):
            names = [getattr(getattr(mesh.visual, "material", None), "name", None), node, key]
            while (node := scene.graph.transforms.parents[node]) != scene.graph.base_frame:
                names.append(node)
            found.append((tuple(dict.fromkeys(str(name) for name in names if name)), mesh, pose))
    return found


class _Textures:
    """Thousands of pieces may show one picture, or copies of it. It is read once, and is one texture."""

    def __init__(self) -> None:
        self._digests: dict[int, int] = {}  # by the picture's identity
        self._made: dict[int, tuple[Texture, Array, Array | None]] = {}

    def of(self, image: Image.Image) -> tuple[Texture, Array, Array | None]:
        """The texture, its mean colour, and which texels are opaque unless all are."""
        if id(image) not in self._digests:
            self._digests[id(image)] = hash(image.tobytes())
        if (digest := self._digests[id(image)]) not in self._made:
            self._made[digest] = _texture(image)
        return self._made[digest]


def _piece(names: tuple[str, ...], mesh: Any, pose: Array, textures: _Textures) -> tuple[Piece, Array | None]:
    """The piece, and which texels of its texture are opaque unless all are."""
    faces = np.asarray(mesh.faces)[:, :: 1 if np.linalg.det(pose[:3, :3]) > 0 else -1]
    normals = np.asarray(mesh.vertex_normals) @ np.linalg.pinv(pose[:3, :3])
    piece = Piece(names, trimesh.transform_points(mesh.vertices, pose), faces, trimesh.unitize(normals))
    material, uvs = getattr(mesh.visual, "material", None), getattr(mesh.visual, "uv", None)
    if isinstance(material, trimesh.visual.material.PBRMaterial):
        image, factor = material.baseColorTexture, material.baseColorFactor
        colours = None if factor is None else factor[:3] / 255
        if (painted := mesh.visual.vertex_attributes.get("color")) is not None:
            scale = np.iinfo(painted.dtype).max if painted.dtype.kind == "u" else 1
            colours = painted[:, :3] / scale * (1 if colours is None else colours)
        cuts_out = material.alphaMode in ("MASK", "BLEND")
    elif material is not None:
        # Only a picture that the MTL names is the user's; trimesh makes up a grey one otherwise.
        image = material.image if material.image and "file_path" in material.image.info else None
        given = material.kwargs.get("kd")
        colours, cuts_out = None if image or given is None else np.broadcast_to(given, 3), True
    else:
        has_colours = mesh.visual.kind == "vertex"
        return replace(
            piece, colours=to_linear(mesh.visual.vertex_colors[:, :3] / 255) if has_colours else None
        ), None
    if image is None or uvs is None:
        return replace(piece, colours=colours), None
    texture, mean, opaque = textures.of(image)
    colours = mean if colours is None else mean * colours
    return replace(piece, colours=colours, uvs=np.asarray(uvs), texture=texture), opaque if cuts_out else None


def _texture(image: Image.Image) -> tuple[Texture, Array, Array | None]:
    texels = (
        np.asarray(image.convert("RGBA").resize((TEXTURE_SIZE,) * 2, Image.Resampling.BILINEAR))[::-1] / 255
    )
    albedo, opaque = to_linear(texels[..., :3]) + 1e-4, texels[..., 3] >= 0.5
    if opaque.any():
        albedo[~opaque] = albedo[opaque].mean(axis=0)
    return make_texture(albedo), albedo.mean(axis=(0, 1)), None if opaque.all() else opaque


def _cut_out(piece: Piece, opaque: Array, growth: float) -> Piece:
    """Turn an alpha outline into geometry, or a leaf's empty corners would be drawn and labelled as leaf.

    Triangles that cross the outline are quartered until they are small or `growth` times as many.
    """
    assert piece.uvs is not None and piece.normals is not None and piece.colours is not None
    colours = np.broadcast_to(piece.colours, piece.vertices.shape)
    corners = np.hstack([piece.uvs, piece.vertices, piece.normals, colours]).astype(np.float32)[piece.faces]
    probes = np.array([(i, j, 6 - i - j) for i in range(7) for j in range(7 - i)], np.float32)
    probes = (probes + 0.1) / 6.3
    halves = np.array([[2, 0, 0], [0, 2, 0], [0, 0, 2], [1, 1, 0], [0, 1, 1], [1, 0, 1]], np.float32) / 2
    kept, room = [], growth * len(corners)
    while len(corners):
        u, v = np.moveaxis(
            np.floor(probes @ corners[..., :2] * TEXTURE_SIZE).astype(int) % TEXTURE_SIZE, -1, 0
        )
        cover = opaque[v, u].mean(axis=1)
        split = (cover > 0) & (cover < 1) & (np.ptp(corners[..., :2], axis=1).max(axis=1) > _FINEST_CUT)
        split &= 4 * split.sum() < room
        kept.append(corners[~split & (cover >= 0.5)])
        room -= len(kept[-1])
        quarters = (halves @ corners[split])[:, [0, 3, 5, 3, 1, 4, 5, 4, 2, 3, 4, 5]]
        corners = quarters.reshape(-1, *corners.shape[1:])
    uvs, vertices, normals, colours = np.split(np.concatenate(kept).reshape(-1, 11), [2, 5, 8], axis=1)
    faces = np.arange(len(vertices)).reshape(-1, 3)
    return replace(piece, vertices=vertices, faces=faces, normals=normals, colours=colours, uvs=uvs)
