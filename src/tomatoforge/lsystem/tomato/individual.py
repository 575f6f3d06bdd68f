"""One plant's draw from its cultivar, and the growth curves that all its organs follow."""

from math import exp

from tomatoforge.lsystem.tomato.cultivar import Cultivar
from tomatoforge.lsystem.turtle import Vector
from tomatoforge.lsystem.variation import Chance

# Days. The plant's age counts from emergence, and a flower's from when it opens.
COTYLEDON_DAYS = 8.0
INTERNODE_DAYS = 17.0
LEAF_DAYS = 17.0
BUD_DAYS = 10.0
FLOWER_DAYS = 5.0

_BLUE_GREEN, _YELLOW_GREEN = (0.06, 0.165, 0.052), (0.135, 0.235, 0.022)


def sigmoid(progress: float) -> float:
    """A logistic curve from about 0.03 at 0 to 1 at 1."""
    return min(1.0302 / (1 + exp(3.5 - 7 * max(progress, 0))), 1.0)


def blend(a: Vector, b: Vector, share: float, gain: float = 1.0) -> Vector:
    share = min(max(share, 0.0), 1.0)
    p, q = gain * (1 - share), gain * share
    return (p * a[0] + q * b[0], p * a[1] + q * b[1], p * a[2] + q * b[2])


class Individual:
    """Lengths are metres and times days; the cultivar's settings explain the names."""

    def __init__(self, cultivar: Cultivar, seed: int) -> None:
        self.cultivar, self.seed, self.variation = cultivar, seed, cultivar.variation
        chance = Chance.of(seed, "tomato")
        within, choice = chance.within, chance.choice
        stem, leaves, trusses = cultivar.stem, cultivar.leaves, cultivar.trusses
        fruit, care = cultivar.fruit, cultivar.care

        self.is_bush = stem.trusses is not None
        self.stems = choice(stem.count)
        self.plastochron = within(stem.plastochron_days)
        self.internode = within(stem.internode_m)
        self.stem_radius = within(stem.diameter_m) / 2
        self.leaves_before_truss = choice(stem.leaves_before_truss)
        self.azimuth = within((0, 360))
        self.handedness = choice((-1, 1))

        self.leaf_length = within(leaves.length_m)
        self.leaflet_size = within(leaves.leaflet_size)
        self.leaflet_width = within(leaves.leaflet_width)
        self.lobing = within(leaves.lobing)
        self.droop = within(leaves.droop)
        self.curl = within(leaves.curl)
        self.wear = within(leaves.wear)
        yellowness = within(leaves.yellowness)
        self.leaf_colour = blend(_BLUE_GREEN, _YELLOW_GREEN, yellowness, within(leaves.brightness))
        self.stem_colour = blend(
            (0.1, 0.19, 0.055), (0.24, 0.31, 0.05), (yellowness + chance.random()) / 2, within((0.75, 1.2))
        )

        self.flowers = within(trusses.flowers)
        self.peduncle = within(trusses.peduncle_m)
        self.spacing = within(trusses.spacing_m)
        self.flower_interval = within(trusses.flower_interval_days)
        self.fruit_set = within(trusses.fruit_set)

        self.diameter = within(fruit.diameter_m)
        self.elongation = within(fruit.elongation)
        self.ribbing = within(fruit.ribbing)
        self.sepal = within(fruit.sepal_m)
        self.sepal_lift = chance.random()
        self.ripe_colour = choice(fruit.colour)
        self.unripe_colour = choice(fruit.unripe)
        self.green_days = within(fruit.green_days)
        self.ripening_days = within(fruit.ripening_days)

        self.leaf_life = within(care.leaves_kept) * self.plastochron
        self.picks_trusses = choice(care.picking) == "truss"
        self.picking_age = self.green_days + self.ripening_days + within(care.ripe_days)
        self.side_shoots = within(care.side_shoots)
        self.spent_truss_days = within((2, 25))
        self.stub_length = within((0.004, 0.02))

    def fruit_diameter(self, age: float, size: float) -> float:
        """Swelling is nearly over some days before the first colour."""
        progress = (age - FLOWER_DAYS) / (self.green_days - FLOWER_DAYS)
        return self.diameter * size * sigmoid(0.2 + 0.85 * progress**0.8)

    def ripening(self, age: float) -> float:
        """0 at the first colour and 1 at full colour; it runs on beyond both."""
        return (age - self.green_days) / self.ripening_days
