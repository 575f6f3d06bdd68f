"""Settings of an orchard."""

from typing import Annotated, Literal

from pydantic import Field

from tomatoforge.core.settings import Range, Settings, span
from tomatoforge.generator.scenes.own_props import OwnProp
from tomatoforge.generator.scenes.rows import MOST_ROWS, PatternWeights, RowSettings


class OrchardRows(RowSettings):
    count: int = Field(6, ge=1, le=MOST_ROWS)
    """Number of rows."""
    row_spacing: Annotated[Range, span(0.8, 10)] = (2.5, 4.0)
    """Metres between the rows' centre lines."""
    plant_spacing: Annotated[Range, span(0.1, 5)] = (0.87, 1.0)
    """Metres of row to each tree."""
    pattern: PatternWeights = PatternWeights(single=1, staggered=0, paired=0)
    """How often each planting pattern is used."""


class OrchardSettings(Settings):
    kind: Literal["orchard"] = "orchard"
    rows: OrchardRows = OrchardRows()
    trellis_height: Annotated[Range, span(1, 6)] = (2.7, 3.7)
    """Metres from the ground to the top wire."""
    wires: Annotated[Range, span(1, 12)] = (3.0, 5.0)
    """How many, from 0.6 m up."""
    staked_share: float = Field(0.5, ge=0, le=1)
    """Share of scenes in which every tree has its own stake."""
    strip_width: Annotated[Range, span(0, 3)] = (0.5, 1.6)
    """Metres of bare soil under each row."""
    grass_height: Annotated[Range, span(0, 1)] = (0.04, 0.22)
    """Metres."""
    fallen_fruit: Annotated[Range, span(0, 100)] = (0.0, 14.0)
    """Apples on the ground to each tree that bears ripening fruit. They are labelled background."""
    props: tuple[OwnProp, ...] = ()
    """Your own meshes, labelled background: {path, count, units, up, height}."""
