"""`inspect`: read every frame, list the faults, and write the page."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.pages import picture_uri, write_page
from tomatoforge.core.progress import progress
from tomatoforge.core.threads import ordered_map
from tomatoforge.datasets.dataset import Dataset
from tomatoforge.datasets.frame import Frame
from tomatoforge.datasets.inspection.checks import frame_faults
from tomatoforge.datasets.inspection.leaks import Fingerprint, fingerprint, leaks
from tomatoforge.datasets.inspection.statistics import Statistics
from tomatoforge.datasets.manifest import MANIFEST, read_manifest
from tomatoforge.datasets.opening import Location, choose_split, locate, open_splits
from tomatoforge.datasets.store.reading import ParquetDataset
from tomatoforge.datasets.store.shards import count_rows, find_shards, split_names
from tomatoforge.datasets.views import frame_views, spread

_SHOWN, _FAULTY_SHOWN, _SHOWN_SIDE = 36, 12, 420
_PAGE_TITLE = b"<title>Inspection of "


@dataclass(frozen=True)
class Inspection:
    name: str
    frames: dict[str, int]  # by split
    class_shares: dict[str, float]  # of all pixels
    fruit: int
    plants: int
    faults: tuple[str, ...]
    notes: tuple[str, ...]
    page: Path


@dataclass(frozen=True)
class _Shown:
    caption: str
    faults: list[str]
    views: dict[str, str]


def inspect_dataset(dataset: str | Path, out: str | Path | None = None) -> Inspection:
    """Check `dataset`, which is never written to. A fault is reported in the result, not raised.

    `out` is the page, or a folder for `inspection.html`; by default, `<name>-inspection.html` here.
    """
    location = locate(dataset)
    name = location.name or location.path.resolve().name
    page = _page_path(name, out)
    parts, faults, notes = _open(location)
    total, statistics = sum(map(len, parts)), Statistics()
    shown: list[_Shown] = []
    prints: dict[str, list[Fingerprint]] = {}
    with progress("Inspecting", total) as advance:
        for part in parts:
            split = part.split or "all"
            prints[split] = []
            chosen = spread(len(part), max(4, _SHOWN * len(part) // max(total, 1)))
            for index, (frame, found) in enumerate(ordered_map(partial(_examine, part), range(len(part)))):
                advance(1)
                if frame is None:
                    faults += found
                    continue
                faults += (f"{frame.id} in {split}: {fault}" for fault in found)
                statistics.add(frame)
                prints[split].append(fingerprint(frame))
                if index in chosen or (found and sum(bool(item.faults) for item in shown) < _FAULTY_SHOWN):
                    views = {
                        view: picture_uri(picture)
                        for view, picture in frame_views(frame, _SHOWN_SIDE).items()
                    }
                    shown.append(_Shown(f"{frame.id} ({split})", found, views))
            repeated = (
                key for key, count in Counter(frame.id for frame in prints[split]).items() if count > 1
            )
            faults += (f"{split} has several frames with the id {key}" for key in repeated)
    # Pages get passed on, so they name files from the dataset's folder down.
    roots = "|".join(re.escape(str(path)) for path in (location.path.resolve(), location.path.absolute()))
    faults = [re.sub(rf"({roots})[/\\]", "", fault) for fault in (*faults, *leaks(prints))]
    classes = parts[0].classes if parts else ()
    result = Inspection(
        name=name,
        frames={part.split or "all": len(part) for part in parts},
        class_shares=statistics.class_shares(classes),
        fruit=statistics.stages.total(),
        plants=statistics.plants,
        faults=tuple(dict.fromkeys(faults)),
        notes=notes,
        page=page,
    )
    write_page(
        page,
        "tomatoforge.datasets",
        "inspection.html",
        result=result,
        dataset=parts[0] if parts else None,
        charts=statistics.charts(),
        shown=sorted(shown, key=lambda item: not item.faults),
        views=list(dict.fromkeys(view for item in shown for view in item.views)),
    )
    return result


def _page_path(name: str, out: str | Path | None) -> Path:
    page = Path(out or f"{name.replace('/', '-')}-inspection.html")
    page = page if page.suffix.lower() in (".html", ".htm") else page / "inspection.html"
    if page.exists() and _PAGE_TITLE not in page.read_bytes():
        raise TomatoforgeError(f"{page} exists and is not an earlier inspection; choose another --out")
    return page


def _examine(dataset: Dataset, index: int) -> tuple[Frame | None, list[str]]:
    try:
        frame = dataset.read(index)
    except (TomatoforgeError, OSError) as error:
        return None, [str(error)]
    return frame, list(frame_faults(frame, dataset))


def _open(location: Location) -> tuple[list[Dataset], list[str], tuple[str, ...]]:
    """The splits as far as they can be read, with the faults and notes that concern whole files."""
    manifest = read_manifest(location.path) if (location.path / MANIFEST).is_file() else None
    if manifest is None or manifest.layout != "parquet":
        parts = open_splits(location)
        lost = manifest.frames - sum(map(len, parts)) if manifest and not location.split else 0
        return parts, [f"{lost} of its frames are missing"] if lost > 0 else [], parts[0].notes
    folder, faults, rows = location.path.resolve(), [], {}
    shards = find_shards(folder)
    for shard in shards:
        try:
            rows[shard] = count_rows(folder / shard.name)
        except TomatoforgeError as error:
            faults.append(str(error))
    faults += _missing({shard.number for shard in shards}, manifest.shards)
    if not faults and sum(rows.values()) < manifest.frames:
        faults.append(f"its shards hold {sum(rows.values())} of {manifest.frames} frames")
    chosen = choose_split(location, location.split, split_names(shards))
    splits = [split for split in split_names(rows) if chosen in (None, split)]
    return [ParquetDataset(folder, manifest, list(rows), split) for split in splits], faults, ()


def _missing(present: set[int], expected: int) -> Iterator[str]:
    if missing := [number for number in range(expected) if number not in present]:
        listed = ", ".join(f"{number:06d}" for number in missing[:8]) + (", ..." if missing[8:] else "")
        yield f"{len(missing)} of {expected} shards are missing ({listed}); generate or fetch it again"
