"""What other people's class names mean."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from tomatoforge.core.classes import TREE_CLASSES, ClassTable
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.ripeness import LABORO_STAGES
from tomatoforge.datasets.photos import folded
from tomatoforge.datasets.real.options import OPTIONS_FILE
from tomatoforge.datasets.real.sources import SOURCES


@dataclass(frozen=True)
class Meaning:
    kind: str  # a class, "plant" for a whole plant, or "ignore"
    ripeness_class: str | None = None


_COMMON = {
    "fruit": ("fruits", "tomato", "tomatoes", "apple", "apples"),
    "green": ("green fruit", "green tomato", "unripe tomato"),
    "half_ripened": ("half ripened fruit", "half ripe"),
    "fully_ripened": ("fully ripened fruit", "ripe", "ripe tomato", "red tomato"),
    "leaf": ("leaves",),
    "stem": ("stems",),
    "flower": ("flowers",),
    "trunk": ("trunks",),
    "plant": ("plants", "tree", "trees"),
}


def plain(name: str) -> str:
    """A name without its case and separators."""
    return folded(re.sub(r"[\s_-]+", " ", name).strip())


def interpret(
    names: Mapping[str, str], own: Mapping[str, str], where: str, classes: ClassTable = TREE_CLASSES
) -> dict[str, Meaning]:
    """The meaning of each of `names`, which come with a file that uses them. The user's `own` come first."""
    targets = {name: Meaning(name) for name in (*TREE_CLASSES, *classes, "plant", "ignore")}
    targets |= {stage: Meaning("fruit", stage) for stage in LABORO_STAGES}
    known = {plain(name): meaning for name, meaning in targets.items()}
    known |= {plain(name): targets[target] for target, words in _COMMON.items() for name in words}
    known |= {plain(name): targets[target] for source in SOURCES for name, target in source.names.items()}
    choices = ", ".join(targets)
    for name, target in own.items():
        if plain(target) not in known:
            raise TomatoforgeError(f"{where}: '{name}' is mapped to '{target}'; choose from {choices}")
    known |= {plain(name): known[plain(target)] for name, target in own.items()}
    if unknown := sorted(name for name in names if plain(name) not in known):
        example = ", ".join(f"{json.dumps(name, ensure_ascii=False)}: CLASS" for name in unknown[:12])
        raise TomatoforgeError(
            f"{where} has class names that are not known, as in {names[unknown[0]]}. Say what they are in a "
            f"file {OPTIONS_FILE} in the dataset's folder, as `names: {{{example}}}`, with each CLASS one of "
            f"{choices}"
        )
    return {name: known[plain(name)] for name in names}
