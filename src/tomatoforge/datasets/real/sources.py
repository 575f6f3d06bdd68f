"""The public tomato datasets: their class names, and the terms that follow their photos."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from tomatoforge.core.ripeness import LABORO_STAGES

GREEN, HALF, RIPE = LABORO_STAGES


@dataclass(frozen=True)
class Source:
    terms: str
    names: Mapping[str, str]
    photo_names: str  # a pattern; with the class names, it tells the dataset from a user's own


SOURCES = (
    Source(
        "LaboroTomato, photographed and labelled by Laboro.AI Inc.; CC BY-NC-SA 4.0.",
        {f"{size}_{stage}": stage for size in "bl" for stage in LABORO_STAGES},
        r"IMG_\d",
    ),
    Source(
        "Rob2Pheno, by Afonso et al., doi:10.4121/13173422; CC BY 4.0.",
        {"greenfruit": GREEN, "redfruit": RIPE},
        r"RealSense_",
    ),
    Source(
        "TomatoMAP-Seg, doi:10.5447/ipk/2025/14; CC BY 4.0, and its owners ask for permission before "
        "commercial use.",
        {
            **dict.fromkeys(("nascent", "mini", "unripe green tomato"), GREEN),
            "semi ripe": HALF,
            "fully ripe": RIPE,
            **dict.fromkeys(("2mm", "4mm", "6mm", "8mm", "12mm"), "flower"),
        },
        r"P\d{7}",
    ),
    Source(
        "tomatOD, by up2metric; CC BY-NC-SA 4.0.",
        {"unripe": GREEN, "semi-ripe": HALF, "fully-ripe": RIPE},
        r"stereo\d{8}",
    ),
    Source(
        "AgRobTomato, by Magalhães, Moreira, dos Santos and Cunha, Zenodo record 5596799; CC BY 4.0.",
        {"unriped": GREEN, "breaking": GREEN, "reddish": HALF, "riped": RIPE},
        r"tomate_barroselas_|tomates_2020",
    ),
    Source(
        "Tomato Plantfactory, by Wu, Liu, Sun and Wang, doi:10.17632/8h3s6jkyff.2; CC BY 4.0.",
        {"green": GREEN, "red": RIPE},
        r"\d{4}\.JPG$",
    ),
)


def known_terms(class_names: Collection[str], photo_names: Collection[str]) -> str | None:
    """The terms of each public dataset whose class names and photo names are among these."""
    used = {name.casefold() for name in class_names}
    terms = [
        source.terms
        for source in SOURCES
        if used & source.names.keys() and any(re.match(source.photo_names, name) for name in photo_names)
    ]
    return " ".join(terms) or None
