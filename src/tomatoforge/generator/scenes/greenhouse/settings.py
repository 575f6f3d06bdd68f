"""Settings of a greenhouse."""

from typing import Annotated, Literal, Self

from pydantic import NonNegativeFloat, model_validator

from tomatoforge.core.settings import Range, Settings, Weights, span
from tomatoforge.generator.scenes.own_props import OwnProp
from tomatoforge.generator.scenes.rows import RowSettings


class HouseWeights(Weights):
    glasshouse: NonNegativeFloat = 1.0
    tunnel: NonNegativeFloat = 1.0


class BedWeights(Weights):
    gutter: NonNegativeFloat = 3.0
    """Slabs on a raised gutter."""
    mulch: NonNegativeFloat = 1.0
    """A ridge under mulch film."""
    soil: NonNegativeFloat = 1.0
    """A bare ridge."""
    pots: NonNegativeFloat = 0.7
    """A pot to each plant."""


class GreenhouseSettings(Settings):
    kind: Literal["greenhouse"] = "greenhouse"
    rows: RowSettings = RowSettings()
    """The house is sized to fit them."""
    house: HouseWeights = HouseWeights()
    """How often each is built."""
    bed: BedWeights = BedWeights()
    """How often each is used."""
    gutter_height: Annotated[Range, span(0.05, 2)] = (0.15, 0.85)
    """Metres from the floor to the top of a gutter."""
    wire_height: Annotated[Range, span(1, 8)] = (2.4, 3.9)
    """Metres from the floor to the crop wire. Plants are lowered before they reach it."""
    ceiling_height: Annotated[Range, span(1.5, 12)] = (4.4, 6.0)
    """Metres from the floor to the eaves."""
    haze: Annotated[Range, span(0, 1)] = (0.0, 1.0)
    """From a clear cover to a fully diffusing one."""
    clutter: Annotated[Range, span(0, 5)] = (0.3, 1.6)
    """Amount of litter, crates, traps, sheets, hands and things that look like fruit; 0 for none."""
    props: tuple[OwnProp, ...] = ()
    """Your own meshes, labelled background: {path, count, units, up, height}."""

    @model_validator(mode="after")
    def _stacks_up(self) -> Self:
        if round(self.wire_height[0] - self.gutter_height[1], 6) < 1.2:  # slab, cube and the shortest plant
            raise ValueError("wire_height must be at least 1.2 m above gutter_height")
        if round(self.ceiling_height[0] - self.wire_height[1], 6) < 0.3:
            raise ValueError("ceiling_height must be at least 0.3 m above wire_height")
        return self
