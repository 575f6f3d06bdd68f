"""The one material model: diffuse reflection under a GGX coat, mixed with diffuse transmission."""

import drjit as dr
import mitsuba as mi

from tomatoforge.generator.embedded.runtime import Float, Vector, clamp
from tomatoforge.generator.embedded.sampling import cap, cosine
from tomatoforge.generator.embedded.surface import Surface


class Scattering:
    """Directions given and returned are in the world; `_local` ones have the normal as z."""

    def __init__(self, surface: Surface) -> None:
        self._surface = surface
        self._frame = mi.Frame3f(surface.normal)
        self._viewer = self._frame.to_local(surface.towards_viewer)
        self._face_normal = self._frame.to_local(surface.face_normal)
        self._alpha = dr.fmax(dr.square(surface.roughness), 0.01)
        root = dr.sqrt(surface.specular)
        self._refractive_index = (1 + root) / (1 - root)
        # The base receives only what the coat lets through; this fits the coat's albedo to about 0.01.
        spread_cosine = dr.sqrt(dr.lerp(dr.square(self._viewer.z), 1, 0.36 * self._alpha))
        coat = self._reflectance(spread_cosine) * (1 - dr.square(self._alpha))
        self._diffuse = (1 - surface.metallic) * (1 - coat)
        # A dark surface owes more of its light to its coat, so more of its rays go there.
        gloss = dr.lerp(coat, 1, surface.metallic)
        self._glossy_chance = clamp(gloss / (gloss + self._diffuse * dr.mean(surface.albedo) + 1e-6), 0, 0.9)

    def evaluate(self, direction: Vector) -> Vector:
        """The share of light from `direction` that reaches the viewer, cosine included."""
        return self._evaluate_local(self._frame.to_local(direction))[0]

    def sample(self, u: Float, v: Float, choice: Float) -> tuple[Vector, Vector]:
        """A direction and its weight, which is 0 where the sample is of no use."""
        glossy = choice < self._glossy_chance
        through = choice > 1 - (1 - self._glossy_chance) * self._surface.translucency
        local = cosine(u, v)
        local.z = dr.select(through, -local.z, local.z)
        local = dr.select(glossy, mi.reflect(self._viewer, self._visible_normal(u, v)), local)
        value, density = self._evaluate_local(local)
        usable = self._surface.valid & (density > 1e-8) & (~glossy | (local.z > 0))
        return self._frame.to_world(local), dr.select(usable, value / density, 0)

    def _evaluate_local(self, light: Vector) -> tuple[Vector, Float]:
        """The value, and the density with which `sample` picks this direction."""
        surface, viewer, above = self._surface, self._viewer, light.z > 0
        half = dr.normalize(viewer + light)
        facets = dr.inv_pi * dr.square(self._alpha / (1 + dr.square(half.z) * (dr.square(self._alpha) - 1)))
        visible = dr.select(above, facets * self._unmasked(viewer) / (4 * dr.fmax(viewer.z, 1e-4)), 0)
        incidence = clamp(dr.dot(viewer, half), 1e-4, 1)
        metal = dr.lerp(surface.albedo, 1, dr.square(dr.square(1 - incidence)) * (1 - incidence))
        fresnel = dr.lerp(self._reflectance(incidence), metal, surface.metallic)
        lobe = dr.select(above, 1 - surface.translucency, surface.translucency) * dr.abs(light.z) * dr.inv_pi
        glossy = fresnel * visible * self._unmasked(light) * (1 - surface.translucency)
        # A bump can face a light that is behind its leaf, but cannot mirror it.
        glossy = dr.select(dr.dot(light, self._face_normal) > 0, glossy, 0)
        value = surface.albedo * lobe * dr.select(above, self._diffuse, 1) + glossy
        return value, dr.lerp(lobe, visible, self._glossy_chance)

    def _reflectance(self, incidence: Float) -> Float:
        """Fresnel's, of the coat, for unpolarised light at an angle with this cosine."""
        squared_index = dr.square(self._refractive_index)
        inside = dr.sqrt(squared_index - 1 + dr.square(incidence))
        across, along = ((side - inside) / (side + inside) for side in (incidence, squared_index * incidence))
        return (dr.square(across) + dr.square(along)) / 2

    def _unmasked(self, direction: Vector) -> Float:
        z = dr.abs(direction.z)
        return 2 * z / (z + dr.sqrt(dr.lerp(dr.square(self._alpha), 1, z * z)))

    def _visible_normal(self, u: Float, v: Float) -> Vector:
        stretch = Vector(self._alpha, self._alpha, 1)
        stretched = dr.normalize(self._viewer * stretch)
        return dr.normalize((cap(u, v, -stretched.z) + stretched) * stretch)
