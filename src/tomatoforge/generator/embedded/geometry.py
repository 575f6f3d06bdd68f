"""A scene's triangles in the ray tracer, and their attributes in flat tables.

Mitsuba holds positions only. Its own attributes are wrong inside instances and cost a virtual call.
"""

from dataclasses import dataclass, replace
from typing import Any

import drjit as dr
import mitsuba as mi
import numpy as np
from numpy.typing import NDArray

from tomatoforge.generator.embedded.runtime import Float, Mask, Packet, Ray, UInt, Vector
from tomatoforge.generator.scene import Assembly, Scene
from tomatoforge.lsystem.mesh import MATERIAL_BITS, Material, Mesh, join, materials_of


@dataclass
class Hit:
    valid: Mask
    distance: Float  # in lengths of the ray's direction
    weights: Vector  # of the triangle's corners
    face: Any  # three vertex numbers, then the organ's number in its assembly above the material's
    placement: UInt

    @property
    def material(self) -> UInt:
        return self.face.w & (2**MATERIAL_BITS - 1)


@dataclass
class Corner:
    """In its assembly's frame."""

    position: Vector
    normal: Vector
    colour: Vector
    u: Float
    v: Float


def flatten(scene: Scene, assembly: Assembly) -> Mesh:
    """One mesh whose `face_organ` counts from 1 through the members' organs, and is 0 on props."""
    meshes, first = [] if assembly.props is None else [assembly.props], 1
    for member in assembly.members:
        mesh = scene.mesh(member.specimen, assembly.detail)
        moved = member.pose.apply(mesh.vertices)
        turned = mesh.normals @ member.pose.matrix[:3, :3].T.astype(np.float32)
        meshes.append(replace(mesh, vertices=moved, normals=turned, face_organ=mesh.face_organ + first))
        first += len(scene.specimens[member.specimen].organs.id)
    return join(meshes)


class Geometry:
    def __init__(self, scene: Scene) -> None:
        meshes = [flatten(scene, assembly) for assembly in scene.assemblies]
        self.materials = materials_of(meshes)
        self._tracer = _tracer(scene, meshes)
        self._vertices, self._faces = _vertex_table(meshes), _face_table(meshes, self.materials)

        first_faces = np.cumsum([0] + [len(mesh.faces) for mesh in meshes])
        first_plants = np.cumsum([0] + [len(scene.assemblies[p.assembly].members) for p in scene.placements])
        self._first_face = UInt(first_faces[[p.assembly for p in scene.placements]].astype(np.uint32))
        self._id_offset = UInt((scene.first_ids[first_plants[:-1]] - 1).astype(np.uint32))
        turns = np.array([placement.pose.turn for placement in scene.placements], np.float32)
        self._cos, self._sin = Float(np.cos(turns)), Float(np.sin(turns))

        registered = np.array(dr.reinterpret_array(UInt, self._tracer.shapes_dr()))
        placement_of = np.zeros(registered.max() + 1, np.uint32)
        placement_of[registered] = [int(shape.id().removeprefix("placed")) for shape in self._tracer.shapes()]
        self._placement_of = UInt(placement_of)

    def intersect(self, ray: Ray, active: Mask, *, coherent: bool) -> Hit:
        found = self._tracer.ray_intersect_preliminary(ray, coherent=coherent, active=active)
        valid = active & found.is_valid()
        placement = dr.gather(UInt, self._placement_of, dr.reinterpret_array(UInt, found.instance), valid)
        number = dr.gather(UInt, self._first_face, placement, valid) + found.prim_index
        u, v = found.prim_uv
        face = dr.gather(mi.Vector4u, self._faces, number, valid)
        return Hit(valid, dr.select(valid, found.t, 0), Vector(1 - u - v, u, v), face, placement)

    def blocked(self, ray: Ray, active: Mask, *, coherent: bool) -> Mask:
        return self._tracer.ray_test(ray, coherent, active)

    def corner(self, hit: Hit, which: int) -> Corner:
        position, normal, colour = (
            dr.gather(Packet, self._vertices, 3 * hit.face[which] + part, hit.valid) for part in range(3)
        )
        return Corner(Vector(position.xyz), Vector(normal.xyz), Vector(colour.xyz), position.w, normal.w)

    def to_world(self, hit: Hit, direction: Vector) -> Vector:
        cos, sin = (dr.gather(Float, table, hit.placement, hit.valid) for table in (self._cos, self._sin))
        x, y, z = direction
        return Vector(cos * x - sin * y, sin * x + cos * y, z)

    def organ_id(self, hit: Hit) -> UInt:
        number = hit.face.w >> MATERIAL_BITS
        return dr.select(number > 0, dr.gather(UInt, self._id_offset, hit.placement, hit.valid) + number, 0)

    def probe(
        self, origins: NDArray[np.floating], directions: NDArray[np.floating]
    ) -> tuple[NDArray[np.uint32], NDArray[np.float32]]:
        """Organ ids and distances, 0 for no hit, along (N, 3) rays."""
        origin, direction = (Vector(np.ascontiguousarray(x.T, np.float32)) for x in (origins, directions))
        hit = self.intersect(Ray(mi.Point3f(origin), direction), Mask(True), coherent=False)
        ids = self.organ_id(hit)
        dr.eval(ids, hit.distance)
        return np.array(ids), np.array(hit.distance)


def _tracer(scene: Scene, meshes: list[Mesh]) -> Any:
    shapes: dict[str, Any] = {"type": "scene"}
    for number, mesh in enumerate(meshes):
        triangles = mi.Mesh("triangles", len(mesh.vertices), len(mesh.faces))
        arrays = mi.traverse(triangles)
        arrays["vertex_positions"], arrays["faces"] = mesh.vertices.ravel(), mesh.faces.ravel()
        arrays.update()
        shapes[f"assembly{number}"] = {"type": "shapegroup", "triangles": triangles}
    for number, placement in enumerate(scene.placements):
        shapes[f"placed{number}"] = {
            "type": "instance",
            "assembly": {"type": "ref", "id": f"assembly{placement.assembly}"},
            "to_world": mi.ScalarTransform4f(placement.pose.matrix),
        }
    return mi.load_dict(shapes, optimize=False)  # optimising would renumber the faces


def _vertex_table(meshes: list[Mesh]) -> Float:
    """Three packets to a vertex, side by side in memory: position and u, normal and v, colour."""
    table = np.zeros((sum(len(mesh.vertices) for mesh in meshes), 3, 4), np.float32)
    start = 0
    for mesh in meshes:
        rows = table[start : start + len(mesh.vertices)]
        rows[:, 0, :3], rows[:, 1, :3], rows[:, 2, :3] = mesh.vertices, mesh.normals, mesh.colours
        rows[:, :2, 3] = mesh.uvs
        start += len(rows)
    return Float(table.ravel())


def _face_table(meshes: list[Mesh], materials: list[Material]) -> UInt:
    table = np.empty((sum(len(mesh.faces) for mesh in meshes), 4), np.uint32)
    start = first_vertex = 0
    for mesh in meshes:
        rows = table[start : start + len(mesh.faces)]
        numbers = np.array([materials.index(material) for material in mesh.materials], np.uint32)
        rows[:, :3] = mesh.faces + first_vertex
        rows[:, 3] = mesh.face_organ << MATERIAL_BITS | numbers[mesh.face_material]
        start, first_vertex = start + len(rows), first_vertex + len(mesh.vertices)
    return UInt(table.ravel())
