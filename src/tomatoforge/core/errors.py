"""The error that users see as one line."""

from importlib.util import find_spec


class TomatoforgeError(Exception):
    """A fault that the user can mend. Its message names the cause and, where known, the cure."""


def require_extra(extra: str, *modules: str) -> None:
    """Say what to install unless all of `modules`, which come with `extra`, are there."""
    for module in modules:
        if find_spec(module) is None:
            # pip adds the extra to the copy that is installed, wherever that came from.
            raise TomatoforgeError(f'{module} is not installed: run pip install "tomatoforge[{extra}]"')
