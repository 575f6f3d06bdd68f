import numpy as np
import pytest

from tomatoforge.lsystem import Material, noise_texture, tileable_noise, tube_mesh
from tomatoforge.lsystem.surfaces import face_areas
from tomatoforge.lsystem.tubes import Paths

PLAIN = Material("plain")


@pytest.mark.parametrize("sides", [3, 12])
def test_a_tube_has_a_cylinders_area_and_faces_outwards(sides):
    mesh = tube_mesh([[(0, 0, 0), (0, 0, 0.5), (0, 0, 2)]], 0.1, material=PLAIN, sides=sides)
    assert face_areas(mesh.vertices, mesh.faces).sum() == pytest.approx(2 * np.pi * 0.1 * 2, rel=1e-5)
    a, b, c = mesh.vertices[mesh.faces].transpose(1, 0, 2)
    assert (np.sum(np.cross(b - a, c - a) * a * (1, 1, 0), axis=1) > 0).all()


def test_a_tube_does_not_twist_whichever_way_it_turns():
    t = np.linspace(0, 2 * np.pi, 200)
    knot = np.stack([np.sin(t) + 2 * np.sin(2 * t), np.cos(t) - 2 * np.cos(2 * t), np.sin(3 * t)], axis=1)
    normals = tube_mesh([knot], 0.05, material=PLAIN, sides=6).normals.reshape(200, 7, 3)
    assert np.sum(normals[1:] * normals[:-1], axis=2).min() > 0.99


def test_smoothing_and_thinning_keep_each_paths_ends():
    points = np.random.default_rng(0).random((9, 3))
    paths = Paths(points, np.ones(9), np.ones((9, 3)), np.arange(9), np.array([2, 7]))
    for changed in (paths.smoothed(), paths.thinned(4), paths.thinned(3)):
        assert changed.counts.sum() == len(changed.points)
        assert changed.points[changed.starts] == pytest.approx(points[[0, 2]])
        assert changed.points[changed.is_last] == pytest.approx(points[[1, 8]])


def test_noise_has_no_seam_and_textures_average_one():
    field = tileable_noise("any", (4, 9), octaves=2)
    for axis in (0, 1):
        steps = np.abs(field - np.roll(field, 1, axis)).mean(axis=1 - axis)
        assert steps[0] < 1.2 * steps[1:].max()
    assert noise_texture("any", contrast=0.3).albedo.mean(axis=(0, 1)) == pytest.approx(1, abs=1e-3)
