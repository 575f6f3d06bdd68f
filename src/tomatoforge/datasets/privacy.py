"""Keeping what belongs to one machine out of files that get passed on."""

import re
from pathlib import PureWindowsPath
from typing import Any

_ABSOLUTE = r"""~?(/[^\s/"'`]+){2,}|[A-Za-z]:[\\/]+\w|\\\\+\w+\\+\w"""
PRIVATE_TEXT = {
    "an access token": re.compile(r"\bhf_[A-Za-z0-9]{30,}"),
    "a local path": re.compile(rf"""(?<![^\s"'`(=])({_ABSOLUTE})"""),
}


def without_paths(value: Any) -> Any:
    """A JSON-like value with each absolute path, of any system, cut down to its last name."""
    if isinstance(value, dict):
        return {without_paths(key): without_paths(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(without_paths, value))
    return PureWindowsPath(value).name if isinstance(value, str) and re.match(_ABSOLUTE, value) else value
