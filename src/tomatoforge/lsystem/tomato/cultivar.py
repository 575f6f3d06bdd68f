"""A tomato cultivar and its care. The defaults are a greenhouse cherry; docs/plants.md has their sources."""

from typing import Annotated, Literal

from pydantic import Field

from tomatoforge.core.settings import Range, Settings, span
from tomatoforge.lsystem.source import LOWEST_WIRE_M, ONE_OR_MORE

RipeColour = Literal["red", "pink", "orange", "yellow", "dark"]
UnripeColour = Literal["pale", "green", "dark", "shouldered", "striped"]


class Stem(Settings):
    count: Annotated[tuple[Annotated[int, Field(ge=1, le=4)], ...], *ONE_OR_MORE] = (1,)
    """Stems per plant. Further stems start below the first truss."""
    plastochron_days: Annotated[Range, span(1, 10)] = (1.75, 1.95)
    """Time from one leaf to the next."""
    internode_m: Annotated[Range, span(0.005, 0.2)] = (0.068, 0.079)
    """Stem per leaf, fully grown."""
    diameter_m: Annotated[Range, span(0.003, 0.03)] = (0.008, 0.0125)
    leaves_before_truss: Annotated[tuple[Annotated[int, Field(ge=5, le=20)], ...], *ONE_OR_MORE] = (
        7,
        8,
        9,
        10,
    )
    leaves_between_trusses: int = Field(3, ge=1, le=6)
    trusses: int | None = Field(None, ge=1, le=100)
    """Trusses after which each stem stops, as in a bush tomato, which is never picked. null never stops."""


class Leaves(Settings):
    length_m: Annotated[Range, span(0.05, 0.8)] = (0.3, 0.4)
    leaflet_size: Annotated[Range, span(0.15, 0.5)] = (0.28, 0.36)
    """Length of the largest leaflets, as a share of the leaf's."""
    leaflet_width: Annotated[Range, span(0.4, 1.3)] = (0.66, 1.0)
    """1 is a broad leaflet, two thirds as wide as long."""
    lobing: Annotated[Range, span(0, 1)] = (0.05, 1.0)
    """0 is nearly entire, as in potato-leaved kinds; 1 is deeply cut."""
    droop: Annotated[Range, span(0, 1)] = (0.15, 1.0)
    curl: Annotated[Range, span(0, 1)] = (0.1, 0.8)
    yellowness: Annotated[Range, span(0, 1)] = (0.0, 1.0)
    """0 is blue-green and 1 yellow-green."""
    brightness: Annotated[Range, span(0.3, 2)] = (0.62, 1.2)
    wear: Annotated[Range, span(0, 1)] = (0.0, 0.7)
    """How far old leaves yellow and spot."""


class Trusses(Settings):
    flowers: Annotated[Range, span(1, 40)] = (13, 13.4)
    branches: Annotated[tuple[Annotated[int, Field(ge=1, le=4)], ...], *ONE_OR_MORE] = (1, 1, 2)
    """Drawn for each truss: 1 is simple and 2 bifurcated."""
    peduncle_m: Annotated[Range, span(0.01, 0.3)] = (0.05, 0.11)
    """From the stem to the first flower."""
    spacing_m: Annotated[Range, span(0.005, 0.08)] = (0.012, 0.021)
    """Between flowers."""
    flower_interval_days: Annotated[Range, span(0.1, 4)] = (0.5, 0.85)
    """Between one flower and the next, and so between their ripening."""
    fruit_set: Annotated[Range, span(0, 1)] = (0.95, 1.0)
    """Share of flowers that become fruit."""


class Fruits(Settings):
    diameter_m: Annotated[Range, span(0.008, 0.15)] = (0.0272, 0.032)
    elongation: Annotated[Range, span(0.5, 2.2)] = (0.88, 1.06)
    """Height over diameter."""
    ribbing: Annotated[Range, span(0, 1)] = (0.0, 0.08)
    """Depth of the ribs and of the hollow round the stalk."""
    sepal_m: Annotated[Range, span(0.004, 0.05)] = (0.013, 0.022)
    colour: Annotated[tuple[RipeColour, ...], *ONE_OR_MORE] = ("red",)
    """red, pink, orange, yellow or dark. Repeat a choice to make it likelier."""
    unripe: Annotated[tuple[UnripeColour, ...], *ONE_OR_MORE] = (
        "pale",
        "green",
        "dark",
        "shouldered",
        "striped",
    )
    """pale, green, dark, shouldered or striped."""
    green_days: Annotated[Range, span(20, 90)] = (33, 36)
    """From the open flower to the first colour."""
    ripening_days: Annotated[Range, span(2, 30)] = (6, 8)
    """From the first colour to full colour."""


class Care(Settings):
    lower_at_m: float = Field(2.5, ge=LOWEST_WIRE_M, le=100)
    """The plant is leaned and lowered whenever its tip passes this height. A scene's wire overrides it."""
    leaves_kept: Annotated[Range, span(5, 200)] = (18, 27)
    """Per stem; older leaves are cut off."""
    picking: Annotated[tuple[Literal["fruit", "truss"], ...], *ONE_OR_MORE] = ("fruit", "truss")
    """Pick single fruit, or cut each truss when its last fruit is ready."""
    ripe_days: Annotated[Range, span(0, 60)] = (3, 7)
    """How long fully coloured fruit hang."""
    side_shoots: Annotated[Range, span(0, 1)] = (0.0, 0.35)
    """Share of leaves with a small shoot left in their axil."""


class Cultivar(Settings):
    variation: float = Field(0.08, ge=0, le=0.1)
    """Each organ's size is multiplied by a draw from N(1, variation)."""
    stem: Stem = Stem()
    leaves: Leaves = Leaves()
    trusses: Trusses = Trusses()
    fruit: Fruits = Fruits()
    care: Care = Care()
