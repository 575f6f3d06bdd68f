"""The compound leaf as turtle commands: a rachis with large leaflets, and small ones between them."""

from tomatoforge.lsystem.rewriting import Branch, Module
from tomatoforge.lsystem.tomato.individual import LEAF_DAYS, Individual, blend, sigmoid
from tomatoforge.lsystem.tomato.modules import Leaflet
from tomatoforge.lsystem.turtle import DOWN, UP, Face, Forward, Pen, Pitch, Roll, Tropism, Turn
from tomatoforge.lsystem.variation import Chance

# Sizes of the pairs of large leaflets, from the leaf's base, relative to the terminal one.
_PAIRS = {1: (0.7,), 2: (0.7, 0.9), 3: (0.75, 1.0, 0.9), 4: (0.62, 0.92, 1.0, 0.85)}


def compound_leaf(
    plant: Individual, ids: tuple[int, int], age: float, length: float, radius: float
) -> list[Module]:
    """ids: of the stalk and the blade. length: when fully grown. radius: of the petiole now."""
    stalk, blade = ids
    chance = Chance.of(plant.seed, "compound", blade)
    gauss, uniform = chance.gauss, chance.uniform
    relative = length / plant.leaf_length
    pairs = _PAIRS[1 if relative < 0.36 else 2 if relative < 0.6 else chance.choice((3, 4, 4))]
    grown = sigmoid(0.12 + age / LEAF_DAYS)
    length *= grown
    largest = length * plant.leaflet_size * (1.25 if len(pairs) < 3 else 1.0)
    rachis = length - largest
    radius = min(radius, 0.0005 + 0.01 * length)

    # Young leaves reach for the light; weight wins as they grow.
    weight = (0.2 + 0.8 * plant.droop) * uniform(0.55, 1.4) * grown * min(0.55 + age / 55, 1.25)
    weight *= min(0.3 + length / 0.4, 1.0)
    sag = 1.35 * weight / (2 * len(pairs) + 3)
    curl = plant.curl * uniform(0.6, 1.3) + 0.55 * (1 - grown) + age / 300
    shade, swerve, twist = uniform(0.85, 1.15), gauss(0, 4), gauss(0, 5)
    key = 0

    def leaflet(size: float, turn: float, stalk_length: float, lobes: bool = False) -> Branch:
        nonlocal key
        key += 1
        size *= chance.about_one(plant.variation)
        own = Leaflet(blade, size, age, curl, shade, key)
        thickness = 0.00025 + 0.0055 * size
        modules: list[Module] = [
            Turn(turn + gauss(0, 11)),
            Pitch(gauss(-8 - 35 * (1 - grown), 13)),
            Tropism(DOWN, min(weight * uniform(0.1, 0.55), 0.6)),
            Forward(stalk_length, thickness),
        ]
        for side in (-1, 1) if lobes else ():
            if chance.random() < 0.15 + 0.55 * plant.lobing:
                modules.append(leaflet(size * uniform(0.22, 0.4), side * 85, 0.03 * size))
        if lobes:
            modules.append(Forward(0.6 * stalk_length, thickness))
        return Branch([*modules, Face(UP, 0.3), Roll(gauss(0, 19)), own])

    petiole = rachis * uniform(0.18, 0.28)
    modules: list[Module] = [
        Pen(stalk, blend(plant.stem_colour, plant.leaf_colour, 0.15, 1.1), 1.6 * radius),
        Tropism(DOWN, 0.7 * sag),
        Forward(petiole * 0.25, 1.1 * radius),
        Face(UP, 0.85),
        Forward(petiole * 0.35, radius),
        Forward(petiole * 0.4, 0.92 * radius),
        Tropism(DOWN, 1.15 * sag),
    ]
    step = (rachis - petiole) / (len(pairs) - 0.35)
    for i, size in enumerate(pairs):
        along = (i + 1) / len(pairs)
        thickness = radius * (0.92 - 0.6 * along)
        for side in (-1, 1):
            modules.append(
                leaflet(largest * size, side * (84 - 26 * along), 0.14 * largest * size, lobes=True)
            )
        modules += [
            Turn(swerve + gauss(0, 4)),
            Roll(twist),
            Forward(step * uniform(0.42, 0.58), thickness * 1.1),
        ]
        for side in (-1, 1):
            if chance.random() < (0.9 if along < 1 else 0.4):
                modules.append(leaflet(largest * uniform(0.2, 0.45), side * 85, 0.04 * largest))
        if along < 1:
            modules.append(Forward(step / 2, thickness))
    return [*modules, leaflet(largest, 0.0, 0.1 * step + 0.04 * largest, lobes=True)]
