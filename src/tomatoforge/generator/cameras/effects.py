"""From radiance to a photograph. No effect moves anything, so the labels stay aligned."""

from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.pictures import Picture, through_jpeg, to_srgb
from tomatoforge.core.settings import Range, Settings, draw_ranges, span

Image = NDArray[np.float32]
_LUMINANCE = np.array([[0.2126, 0.7152, 0.0722]], np.float32)
_MIDDLE_GREY = 0.16
_BLUR_STEP = 2.5  # pixels of blur diameter between depth layers
_MOST_LAYERS = 7


class EffectSettings(Settings):
    """Each frame draws one value from each range."""

    aperture_mm: Annotated[Range, span(0, 30)] = (0.0, 2.2)
    """Diameter of the lens's opening, for defocus. At 15 cm, 3 mm blurs away a third of the stem pixels."""
    exposure_stops: Annotated[Range, span(-6, 6)] = (-0.5, 1.1)
    """Away from automatic exposure."""
    adaptation: Annotated[Range, span(0, 1)] = (0.5, 1.0)
    """How much of the light's colour the white balance removes."""
    warmth_stops: Annotated[Range, span(-2, 2)] = (-0.2, 0.2)
    """White balance error, from blue to red."""
    tint_stops: Annotated[Range, span(-2, 2)] = (-0.12, 0.1)
    """White balance error, from magenta to green."""
    vignetting: Annotated[Range, span(0, 0.9)] = (0.0, 0.35)
    """Share of the light lost in the corners."""
    glare: Annotated[Range, span(0, 0.5)] = (0.0, 0.05)
    """Share of the light that the lens scatters widely."""
    local_tone: Annotated[Range, span(0, 1)] = (0.0, 0.4)
    """How far large bright and dark areas are evened out, as phones do."""
    shoulder: Annotated[Range, span(0, 1)] = (0.2, 1.0)
    """0 clips highlights and 1 rolls them off."""
    contrast: Annotated[Range, span(-1, 1)] = (0.0, 0.6)
    """Strength of the tone curve's S."""
    saturation: Annotated[Range, span(0, 3)] = (0.8, 1.2)
    """1 leaves colours as they are."""
    sharpening: Annotated[Range, span(0, 3)] = (0.0, 0.9)
    """Amount of unsharp masking."""
    noise: Annotated[Range, span(0, 0.3)] = (0.0, 0.02)
    """Standard deviation of photon noise at white."""
    jpeg_quality: Annotated[Range, span(5, 100)] = (65.0, 100.0)
    """Of the camera's own compression."""


@dataclass(frozen=True)
class Effects:
    """One value for each of EffectSettings."""

    aperture_mm: float
    exposure_stops: float
    adaptation: float
    warmth_stops: float
    tint_stops: float
    vignetting: float
    glare: float
    local_tone: float
    shoulder: float
    contrast: float
    saturation: float
    sharpening: float
    noise: float
    jpeg_quality: float

    @classmethod
    def draw(cls, settings: EffectSettings, random: np.random.Generator) -> "Effects":
        return cls(**draw_ranges(settings, random))


def defocus(radiance: Image, depth: Image, focus: float, blur_scale: float) -> Image:
    """Blur layers of depth and stack them, far to near. Metres; a depth of 0 is infinitely far.

    `blur_scale` is the aperture in metres times the focal length in pixels.
    """
    diameter = blur_scale * (np.divide(1, depth, out=np.zeros_like(depth), where=depth > 0) - 1 / focus)
    farthest, nearest = np.percentile(diameter[::4, ::4], (0.5, 99.5)).tolist()
    if max(-farthest, nearest) < 0.8:
        return radiance
    step = max(_BLUR_STEP, (nearest - farthest) / _MOST_LAYERS)
    layer = np.clip(diameter, farthest, nearest) / step
    covered = cv2.cvtColor(radiance, cv2.COLOR_RGB2RGBA)
    stack = np.zeros_like(covered)
    for number in range(int(np.floor(farthest / step)), int(np.ceil(nearest / step)) + 1):
        part = covered * np.maximum(1 - np.abs(layer - number), 0)[..., None]
        if number:
            part = cv2.GaussianBlur(part, (0, 0), abs(number) * step / 4)
        stack *= 1 - part[..., 3:]
        stack += part
    return stack[..., :3] / stack[..., 3:]


def develop(
    radiance: Image, effects: Effects, light_colour: NDArray[np.float64], random: np.random.Generator
) -> Picture:
    """(H, W, 3) linear radiance of any scale to the picture that a camera would save."""
    cast = np.exp2([effects.warmth_stops, effects.tint_stops, -effects.warmth_stops])
    balance = cast / np.maximum(light_colour, 0.15) ** effects.adaptation
    image = _expose(cv2.transform(radiance, np.diag(balance)), effects)
    image += (
        np.sqrt(np.maximum(image, 0) + 0.01) * effects.noise * random.standard_normal(image.shape, np.float32)
    )
    # The tone curve is a table over the square root, which keeps its steps fine in the shadows.
    table = _tone_curve(np.linspace(0, 4, 4096, dtype=np.float32) ** 2, effects)
    image = table[(np.sqrt(np.clip(image, 0, 16)) * (4095 / 4)).astype(np.uint16)]
    image = cv2.transform(image, effects.saturation * np.eye(3) + (1 - effects.saturation) * _LUMINANCE)
    blurred = cv2.GaussianBlur(image, (0, 0), 0.9)
    picture = cv2.addWeighted(image, 1 + effects.sharpening, blurred, -effects.sharpening, 0, dtype=cv2.CV_8U)
    return through_jpeg(picture, round(effects.jpeg_quality))


def _expose(image: Image, effects: Effects) -> Image:
    """Glare, vignetting and exposure, which all vary slowly, so a thumbnail decides them."""
    height, width = image.shape[:2]
    thumbnail = cv2.resize(image, (32, 32), interpolation=cv2.INTER_AREA)
    luminance = cv2.transform(thumbnail, _LUMINANCE)
    # Meters go by the mean, but give way to the darker parts where a bright sky would swamp them.
    mean, darker = np.sqrt(np.maximum(luminance, 0)).mean() ** 2, np.percentile(luminance, 35)
    level = max(float(np.clip(2 * darker, 0.35 * mean, mean)), 1e-9)
    surroundings = cv2.GaussianBlur(np.log(np.maximum(luminance / level, 0.1)), (0, 0), 2.5)
    steps = np.linspace(-1, 1, 32, dtype=np.float32) ** 2
    falloff = 1 - effects.vignetting * (steps[:, None] * height**2 + steps * width**2) / (
        height**2 + width**2
    )
    gain = (
        _MIDDLE_GREY
        / level
        * 2**effects.exposure_stops
        * falloff
        * np.exp(-effects.local_tone * surroundings)
    )
    veil = cv2.resize(cv2.GaussianBlur(thumbnail, (0, 0), 3), (width, height))
    image = cv2.addWeighted(image, 1 - effects.glare, veil, effects.glare, 0)
    return image * cv2.resize(gain, (width, height))[..., None]


def _tone_curve(linear: Image, effects: Effects) -> Image:
    """To sRGB levels, from 0 to 255."""
    rolled = linear / np.sqrt(1 + linear * linear)
    level = to_srgb(linear.clip(0, 1) * (1 - effects.shoulder) + rolled * effects.shoulder)
    return (255 * (level + effects.contrast * level * (1 - level) * (2 * level - 1))).astype(np.float32)
