"""Settings of an apple tree, and one tree's draw from them."""

from typing import Annotated, Literal

from pydantic import Field

from tomatoforge.core.settings import Range, Settings, span
from tomatoforge.lsystem.source import ONE_OR_MORE
from tomatoforge.lsystem.variation import Chance

FruitColour = Literal["red", "blushed", "yellow", "green"]


class Variety(Settings):
    age_years: int = Field(8, ge=2, le=30)
    """Years since planting. The trees of the apple REFPOP orchards were eight."""
    height_m: Annotated[Range, span(0.8, 5)] = (1.9, 3.0)
    """At which the leader is headed. REFPOP's trees are 1 to 3 m tall."""
    trunk_diameter_m: Annotated[Range, span(0.01, 0.3)] = (0.04, 0.08)
    """At the ground, when full-grown."""
    trunk_m: float = Field(1.0, gt=0, le=5)
    """The leader is labelled trunk up to this height, and stem above it, as branches are."""
    first_branch_m: Annotated[Range, span(0.1, 2)] = (0.55, 1.0)
    """Height below which the leader is kept bare."""
    branches_per_m: Annotated[Range, span(0, 16)] = (12.0, 16.0)
    """Along the leader."""
    branch_m: Annotated[Range, span(0.1, 2)] = (0.5, 0.85)
    """Length of the lowest branches. They shorten towards the top, which makes the spindle."""
    lopsidedness: Annotated[Range, span(0, 0.9)] = (0.0, 0.55)
    """Share by which branches are longer on one side, and shorter on the other."""
    lean_degrees: Annotated[Range, span(0, 30)] = (0.0, 5.0)
    droop: Annotated[Range, span(0, 1)] = (0.15, 0.85)
    """From branches that stand out to branches that hang."""
    leaves_per_spur: Annotated[Range, span(0, 10)] = (5.0, 8.5)
    leaf_m: Annotated[Range, span(0.02, 0.2)] = (0.07, 0.1)
    """Length of a blade."""
    fruit_count: Annotated[Range, span(0, 400)] = (0.0, 120.0)
    """A commercial tree bears 80 to 120; those of a variety trial may bear none."""
    fruit_diameter_m: Annotated[Range, span(0.02, 0.12)] = (0.065, 0.085)
    fruit_colour: Annotated[tuple[FruitColour, ...], *ONE_OR_MORE] = (
        "red",
        "red",
        "blushed",
        "yellow",
        "green",
    )
    """When ripe; each tree draws one."""
    whitened_share: float = Field(0.2, ge=0, le=1)
    """Share of trees with a white guard or paint on the foot of the trunk."""


class Tree:
    """One tree's own values."""

    def __init__(self, variety: Variety, seed: int) -> None:
        chance = Chance.of(seed, "apple")
        self.seed, self.trunk_top = seed, variety.trunk_m
        self.height = chance.within(variety.height_m)
        self.trunk_radius = chance.within(variety.trunk_diameter_m) / 2
        self.first_branch = min(chance.within(variety.first_branch_m), 0.6 * self.height)
        self.branches_per_m = chance.within(variety.branches_per_m)
        self.branch_length = chance.within(variety.branch_m)
        self.lopsidedness = chance.within(variety.lopsidedness)
        self.long_side = chance.uniform(0, 360)
        self.lean = chance.within(variety.lean_degrees)
        self.droop = chance.within(variety.droop)
        self.leaves_per_spur = chance.within(variety.leaves_per_spur)
        self.leaf_length = chance.within(variety.leaf_m)
        self.fruit_count = round(chance.within(variety.fruit_count))
        self.fruit_diameter = chance.within(variety.fruit_diameter_m)
        self.fruit_colour = chance.choice(variety.fruit_colour)
        self.whitened_to = chance.uniform(0.3, 0.55) * (chance.random() < variety.whitened_share)
        self.leaf_curl = chance.uniform(0.15, 0.8)
        self.yellowing = chance.random() ** 4
        light, warm = chance.uniform(0.75, 1.3), chance.random()
        self.leaf_colour = (light * (0.055 + 0.045 * warm), light * 0.135, light * (0.05 - 0.028 * warm))
        light, warm = chance.uniform(0.55, 1.5), chance.random()
        self.bark_colour = (light * 0.17, light * (0.15 - 0.035 * warm), light * (0.125 - 0.05 * warm))
