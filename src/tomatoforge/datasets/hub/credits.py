"""Authors, citation and licence on a card, within the terms of what the work was made from."""

import re
from collections.abc import Sequence

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets.cards import Card

_SHARE_ALIKE = re.compile(r"CC[ -]BY(-NC)?-SA[ -]\d\.\d", re.IGNORECASE)


def with_credits(
    card: Card, authors: Sequence[str], citation: str | None, license: str | None, terms: str
) -> Card:
    """`license` is a Hub identifier such as cc-by-4.0; `terms` are those of the real data used."""
    license = _hub_identifier(license) if license else card.header.get("license")
    if "license_name" in card.header:  # set where a base model's own licence binds, as SAM 3's does
        if license != card.header.get("license"):
            raise TomatoforgeError(
                f"this must keep its licence, {card.header['license_name']}; leave out --license"
            )
    elif (
        license
        and (binding := _SHARE_ALIKE.search(terms))
        and license not in (_hub_identifier(binding[0]), "other")
    ):
        raise TomatoforgeError(
            f"this is made from data under {binding[0]}, which carries over; "
            f"give --license {_hub_identifier(binding[0])} instead of {license}"
        )
    sections = {
        "Authors": ", ".join(authors),
        "Licence": license and card.header.get("license_name", license),
        "Citation": citation and f"````\n{citation.strip()}\n````",
    }
    text = "\n\n".join(f"## {title}\n\n{body}" for title, body in sections.items() if body)
    card = Card(card.header | ({"license": license} if license else {}), card.body)
    return card.with_section("credits", text) if text else card


def _hub_identifier(license: str) -> str:
    return "-".join(license.lower().split())
