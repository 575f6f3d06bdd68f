"""Splits, as the names of files and folders give them."""

import re
from collections.abc import Sequence

_SPLITS = {
    "train": ("train", "training"),
    "validation": ("val", "valid", "validation", "dev"),
    "test": ("test", "testing"),
}
_BY_WORD = {word: split for split, words in _SPLITS.items() for word in words}
UNASSIGNED = "other"  # photos that are in no split, in a dataset that has splits
SPLIT_ORDER = (*_SPLITS, UNASSIGNED)


def standard_split(word: str) -> str:
    return _BY_WORD.get(word.lower(), word)


def split_in(names: Sequence[str]) -> str | None:
    """The split of the innermost of `names`, the parts of a path, that mentions exactly one."""
    for name in reversed(names):
        splits = {_BY_WORD[word] for word in re.findall("[a-z]+", name.lower()) if word in _BY_WORD}
        if len(splits) == 1:
            return splits.pop()
    return None
