from dataclasses import replace

import numpy as np
import pytest

from tests.generator.analytic import MATTE, ball, ball_depth, camera_at, ground, lighting, scene_of, wall
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.generator.cameras.effects import defocus
from tomatoforge.generator.embedded.renderer import Effort, Renderer
from tomatoforge.generator.light import Flash, Lamps, Lighting, Sun
from tomatoforge.generator.scenes.daylight import daylight, sun_direction
from tomatoforge.generator.scenes.lighting import LightSettings, draw_lighting
from tomatoforge.lsystem import Material, join

CAREFUL = Effort(bounce_rays=24, camera_rays=1, denoiser="Fast", cache_paths=60_000, bounces=12)
DOWN = camera_at((0, 0, 2), (0, 0, 0), (32, 32), 10)
WHITE = (1.0, 1.0, 1.0)


def radiance(scene, camera):
    image = Renderer(scene, CAREFUL, 0).noisy(camera, 0)[0]
    assert np.isfinite(image).all()
    return image


@pytest.mark.parametrize(
    "material",
    [
        MATTE,
        Material("waxy", roughness=0.2),
        Material("rough", roughness=0.7),
        Material("leaf", roughness=0.45, translucency=0.4),
        Material("mirror", roughness=0.1, metallic=1.0),
    ],
    ids=lambda material: material.name,
)
def test_white_things_vanish_in_a_furnace(material):
    """Three touching balls, so that light must bounce between them through the cache."""
    centres = [(-0.4, 0, 0.6), (0.4, 0, 0.6), (0, 0, 1.29)]
    balls = join([ball(centre, 0.4, WHITE, material) for centre in centres])
    camera = camera_at((0, -3, 0.9), (0, 0, 0.9), (48, 48), 35)
    on_balls = np.isfinite([ball_depth(camera, centre, 0.4) for centre in centres]).any(axis=0)
    assert radiance(scene_of(props=balls), camera)[on_balls].mean() == pytest.approx(1, abs=0.02)


def test_sunlit_ground_follows_lamberts_law():
    light = lighting(sky=0.3, sun=5.0, direction=(0.6, 0.0, 0.8))
    expected = 0.5 * (5.0 * 0.8 / np.pi + 0.3)
    assert radiance(scene_of(props=ground(0.5), light=light), DOWN).mean() == pytest.approx(
        expected, rel=0.01
    )


def test_a_shadow_falls_where_the_sun_puts_it():
    light = lighting(sky=0.0, sun=np.pi, direction=(0.6, 0.0, 0.8))
    scene = scene_of(props=join([ground(0.5), ball((3, 0, 4), 0.1, (0, 0, 0))]), light=light)
    image = radiance(scene, DOWN)
    assert image[12:20, 12:20].max() < 0.01
    assert image[0, 0].mean() == pytest.approx(0.4, rel=0.02)


def test_a_leaf_passes_its_share_of_the_sun():
    leaf = wall(0, material=Material("leaf", specular=0.0, translucency=0.4))
    scene = scene_of(props=leaf, light=lighting(sky=0.0, sun=np.pi, direction=(0.0, 1.0, 0.0)))
    assert radiance(scene, camera_at((0, -1, 1), (0, 0, 1), (16, 16))).mean() == pytest.approx(
        0.5 * 0.4, rel=0.01
    )


def test_a_flash_falls_off_with_the_square_of_the_distance():
    light = replace(lighting(sky=0.0), key=Flash((0, 0, 0), (np.pi,) * 3))
    assert radiance(scene_of(props=ground(0.5), light=light), DOWN).mean() == pytest.approx(0.5 / 4, rel=0.02)


def test_lamps_light_the_floor_from_above():
    light = replace(lighting(sky=0.0), key=Lamps(height=4.0, spacing=2.0, irradiance=(np.pi, np.pi / 2, 0)))
    np.testing.assert_allclose(
        radiance(scene_of(props=ground(0.5), light=light), DOWN).mean(axis=(0, 1)), (0.5, 0.25, 0), atol=0.01
    )


@pytest.mark.parametrize(
    ("latitude", "day", "hour", "bearing", "expected"),
    [
        (0, 81, 12, 0, (0, 0, 1)),  # overhead at the equinox
        (52, 81, 6, 90, (1, 0, 0)),  # rising due east, along rows that run east
        (52, 81, 18, 0, (0, 1, 0)),  # setting due west, to the left of rows that run north
        (52, 172, 12, 0, (-np.sin(np.radians(28.56)), 0, np.cos(np.radians(28.56)))),  # midsummer noon
    ],
)
def test_the_sun_is_where_astronomy_puts_it(latitude, day, hour, bearing, expected):
    np.testing.assert_allclose(sun_direction(latitude, day, hour, bearing), expected, atol=0.005)


def light_on_the_ground(light: Lighting):
    return radiance(scene_of(props=ground(0.5), light=light), DOWN).mean()


def test_a_diffusing_cover_spreads_the_sun_and_keeps_its_energy():
    sun = np.array([0.6, 0, 0.8])
    clear, hazy, overcast = (
        daylight(sun, c, h, np.random.default_rng(0)) for c, h in [(0, 0), (0, 1), (1, 0)]
    )
    assert light_on_the_ground(hazy) == pytest.approx(light_on_the_ground(clear), rel=0.03)
    assert hazy.key.spread > 20 * clear.key.spread
    assert max(overcast.key.irradiance) == 0


@pytest.mark.parametrize(
    ("source", "kind"), [("day", Sun), ("sodium", Lamps), ("led", Lamps), ("flash", Flash)]
)
def test_each_source_lights_a_scene_at_a_fitting_hour(source, kind):
    settings = LightSettings(sources=dict.fromkeys(("day", "sodium", "led", "flash"), 0) | {source: 1})
    light, time = draw_lighting(settings, 0, 0.5, 4, np.random.default_rng(0))
    assert isinstance(light.key, kind)
    assert (7 <= int(time[11:13]) <= 17) == (source == "day")


def test_daylight_at_midnight_is_refused():
    settings = LightSettings(hour=0, sources={"sodium": 0, "led": 0, "flash": 0})
    with pytest.raises(TomatoforgeError, match="sun is below"):
        draw_lighting(settings, 0, 0.5, 4, np.random.default_rng(0))


def test_defocus_blurs_by_distance_and_keeps_the_subject_and_the_light():
    stripes = np.tile(np.float32([0, 0, 1, 1])[None, :, None], (40, 20, 3))
    depth = np.where(np.arange(80) < 40, 0.3, 0.0).astype(np.float32) * np.ones((40, 1), np.float32)
    blurred = defocus(stripes, depth, focus=0.3, blur_scale=2.0)
    np.testing.assert_allclose(blurred[:, :40], stripes[:, :40], atol=1e-3)
    assert blurred[:, 48:72].std() < 0.05
    assert blurred[:, 48:72].mean() == pytest.approx(0.5, abs=0.01)
