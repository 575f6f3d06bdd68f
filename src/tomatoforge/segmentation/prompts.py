"""The phrases that stand for each class."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import pydantic

from tomatoforge.core.classes import ClassTable


def plain(phrase: str) -> str:
    """Case and spacing never make another phrase."""
    return " ".join(phrase.lower().split())


Phrase = Annotated[str, pydantic.AfterValidator(plain), pydantic.Field(min_length=1)]
Prompts = dict[str, Annotated[tuple[Phrase, ...], pydantic.Field(min_length=1)]]

_TOMATO_PHRASES = {
    "leaf": ("leaf", "tomato leaf", "foliage"),
    "stem": ("stem", "tomato stem", "stalk"),
    "flower": ("flower", "tomato flower", "blossom"),
    "fruit": ("fruit", "tomato", "tomato fruit"),
}
_TREE_PHRASES = {
    "leaf": ("leaf", "foliage"),
    "stem": ("stem", "branch"),
    "flower": ("flower", "blossom"),
    "fruit": ("fruit", "apple"),
    "trunk": ("trunk", "tree trunk"),
}

# They are taught an empty mask, so none may ever be in view.
NEGATIVES = ("car", "dog", "bicycle", "laptop", "sofa", "boat")


def default_prompts(classes: ClassTable) -> Prompts:
    """A group of phrases for each class but the background."""
    phrases = _TREE_PHRASES if "trunk" in classes else _TOMATO_PHRASES
    return {name: phrases.get(name, (plain(name.replace("_", " ")),)) for name in classes[1:]}


def phrase_classes(prompts: Mapping[str, Sequence[str]]) -> dict[str, str]:
    return {phrase: name for name, phrases in prompts.items() for phrase in phrases}
