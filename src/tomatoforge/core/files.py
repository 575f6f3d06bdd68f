"""Writing that never leaves half a file and never overwrites a user's own."""

import csv
import json
import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tomatoforge.core.errors import TomatoforgeError

PARTIAL_SUFFIX = ".partial"
_ODD_NAMES = "backslashreplace"  # for file names that are not Unicode, as from an old archive


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        blocking = next(filter(Path.is_file, (folder, *folder.parents)), folder)
        raise TomatoforgeError(f"{blocking} is a file; give a folder for the output") from None


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to; it becomes `path` only if the block succeeds."""
    make_folder(path.parent)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8", errors=_ODD_NAMES)


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table in which no text can run as a spreadsheet formula."""
    with (
        atomic_path(path) as partial,
        partial.open("w", newline="", encoding="utf-8-sig", errors=_ODD_NAMES) as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(_inert, header))
        writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def read_json_object(path: Path) -> dict[str, Any]:
    try:
        values = json.loads(path.read_bytes())
    except ValueError as error:
        raise TomatoforgeError(f"{path} is damaged: {error}") from None
    if not isinstance(values, dict):
        raise TomatoforgeError(f"{path} is damaged: it must hold a JSON object")
    return values


def is_our_record(path: Path) -> bool:
    """Whether a JSON file is ours, not a user's of the same name: it has a version, or is still empty."""
    try:
        values = read_json_object(path)
    except (TomatoforgeError, OSError):
        return False
    return not values or "version" in values


def claim_folder(folder: Path, marker: str, is_ours: Callable[[Path], bool] = is_our_record) -> None:
    """Make `folder` ready for output: new, empty, or ours already, as shown by the file `marker`.

    The caller writes `marker` before anything else.
    """
    make_folder(folder)
    names = [entry.name for entry in folder.iterdir() if not entry.name.startswith(".")]
    if names and marker not in names:
        raise TomatoforgeError(
            f"{folder} already holds other files, such as {min(names)}; give a new or empty folder"
        )
    if names and not is_ours(folder / marker):
        raise TomatoforgeError(
            f"{folder / marker} is damaged, or tomatoforge did not write it; give a new or empty folder"
        )
