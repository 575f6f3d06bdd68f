"""A worker's hand, bare or gloved. It is often in a close-up, and is as smooth and rosy as a fruit."""

from dataclasses import replace

import numpy as np

from tomatoforge.generator.scenes.finishes import finish
from tomatoforge.generator.scenes.shapes import Finish, grid, sheet
from tomatoforge.lsystem import Mesh, join

_PALEST_SKIN, _DARKEST_SKIN = np.array([0.62, 0.38, 0.28]), np.array([0.12, 0.06, 0.035])
# Where each digit leaves the palm, then its length and how far it is spread, in radians. Thumb first.
_DIGITS = (
    (-0.065, 0.03, 0.075, 0.8),
    (-0.012, 0.029, 0.088, 0.12),
    (-0.008, 0.009, 0.096, 0.0),
    (-0.012, -0.011, 0.09, -0.1),
    (-0.02, -0.029, 0.075, -0.25),
)


def hand(random: np.random.Generator) -> Mesh:
    """Knuckles at the origin, fingers along +X and curling towards -Z, with the forearm behind."""
    if random.random() < 0.6:
        tone = _PALEST_SKIN + (_DARKEST_SKIN - _PALEST_SKIN) * random.random() ** 2
        skin = replace(finish(random, "concrete", "white", tile=0.12), colour=tuple(tone))
    else:
        skin = finish(random, "plastic", "blue", "white", "black", "orange", "lime", tile=0.15)
    cloth = finish(random, "cloth", "blue", "black", "grey", "white", "green", "red", tile=0.1)
    behind = np.array([-0.3, -0.2, -0.12, -0.095, -0.06, -0.02, -0.005, 0.004])
    widths = np.array([0.042, 0.036, 0.027, 0.032, 0.043, 0.043, 0.039, 0.02])
    depths = np.array([0.04, 0.032, 0.02, 0.02, 0.018, 0.014, 0.011, 0.001])
    cuff = np.linspace(-0.45, -random.uniform(0.12, 0.28), 8)
    folds = random.uniform(0.045, 0.055, 8) * (np.arange(8) > 0) + 1e-3
    parts = [_limb(behind + 0j, 0, widths, depths, skin), _limb(cuff + 0j, 0, folds, folds, cloth)]
    grip, along = random.uniform(0.2, 1.8), np.array([0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.88, 0.96, 1])
    girth = np.array([1.2, 1.1, 1, 1.06, 0.92, 0.95, 0.85, 0.55, 0.02]) * 0.0095
    for x, y, length, spread in _DIGITS:
        steps = np.diff(along, prepend=0) * length * np.exp(-1j * along * grip * random.uniform(0.7, 1.3))
        path = steps.cumsum()
        parts.append(_limb(x + path, y + path.real * np.tan(spread), girth, girth, skin))
    return join(parts)


def _limb(
    side_view: np.ndarray, y: np.ndarray | float, widths: np.ndarray, depths: np.ndarray, skin: Finish
) -> Mesh:
    """Ellipses along a path whose X and Z are the real and imaginary parts of `side_view`."""
    around = np.linspace(2 * np.pi, 0, 13)[:, None]
    heading = np.gradient(side_view)
    outline = side_view + 1j * heading / np.abs(heading) * depths * np.sin(around)
    return sheet(grid(outline.real, y + widths * np.cos(around), outline.imag)[::-1], skin)
