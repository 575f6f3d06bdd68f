"""The curve along which a stem is trained: up its twine, and along the row once it is lowered."""

from collections.abc import Callable
from math import cos, pi, radians, sin

from tomatoforge.lsystem.tomato.individual import Individual
from tomatoforge.lsystem.turtle import Vector
from tomatoforge.lsystem.variation import Chance

NOTCH_M = 0.25  # twine let out at each lowering


def _ease(x: float) -> float:
    return 0.0 if x <= 0 else 1.0 if x >= 1 else x * x * (3 - 2 * x)


def _bump(x: float) -> float:
    return sin(pi * x) ** 2 if 0 < x < 1 else 0.0


def stem_guide(plant: Individual, stem: int, fork: float, slack: float) -> Callable[[float], Vector]:
    """The heading at each distance from the plant's base.

    fork: the distance at which this stem starts. slack: the length of stem that has been laid down.
    """
    shared, own = Chance.of(plant.seed, "training"), Chance.of(plant.seed, "training", stem)
    arch, rise = shared.uniform(0.3, 0.5), shared.uniform(0.5, 0.9)
    lean = radians(shared.uniform(3, 14)) * min(slack, 1.0)
    # A kink at each truss, the turns round the twine, and a slow wander: (slope, wavelength) of each.
    unit = plant.internode * plant.cultivar.stem.leaves_between_trusses
    waves = [(own.uniform(0.05, 0.2), unit), (own.uniform(0.05, 0.14), 0.47), (own.uniform(0.02, 0.08), 1.3)]
    sway = [(slope, 2 * pi / length, own.uniform(0, 7), own.uniform(0, 7)) for slope, length in waves]
    azimuth = radians(plant.azimuth + 120 * stem)

    def heading(distance: float) -> Vector:
        lying = (
            _ease((distance - 0.03) / arch) * (1 - _ease((distance - slack) / rise + 0.5)) if slack else 0.0
        )
        angle = pi / 2 * lying + lean * (1 - lying) * _ease(distance / arch)
        x = y = 0.0
        for slope, rate, phase_x, phase_y in sway:
            x += slope * sin(rate * distance + phase_x)
            y += slope * sin(rate * distance + phase_y)
        if stem and plant.is_bush:
            spread = 0.35 + 1.2 * (1 - _ease((distance - fork) / 0.12))
            x, y = x + spread * cos(azimuth), y + spread * sin(azimuth)
        elif stem:
            # Each further stem moves over to its own twine, beyond the bend if the plant lies there.
            angle += 0.8 * (1 - lying) * _bump((distance - max(fork - 0.2, slack)) / (0.4 + 0.4 * stem))
            y += (-1) ** stem * 0.9 * (1 - _ease((distance - fork) / 0.1))
        angle += x * (1 - 0.6 * lying)
        return (sin(angle), y, cos(angle))

    return heading
