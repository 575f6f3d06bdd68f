"""Grow plants and write them out, each with its true traits."""

import math
from itertools import chain
from pathlib import Path
from typing import Any, get_args

import numpy as np

from tomatoforge import __version__
from tomatoforge.core.classes import FRUIT
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.files import claim_folder, read_json_object, write_csv, write_json
from tomatoforge.core.progress import progress
from tomatoforge.core.ripeness import laboro_stage, usda_stage
from tomatoforge.core.settings import Overrides, suggestion
from tomatoforge.core.threads import ordered_map
from tomatoforge.lsystem.exports.glb import write_glb
from tomatoforge.lsystem.exports.lpy import write_lpy
from tomatoforge.lsystem.exports.obj import write_obj
from tomatoforge.lsystem.plant import Detail, Plant
from tomatoforge.lsystem.sources import PLANT_PRESETS, SourceLike, grow_plant

FORMATS = ("obj", "glb", "lpy")
MOST_PLANTS = 100_000  # in one run
_TABLE = "plants.csv"
_RECORD_SUFFIX = ".plant.json"
_RECORD_FORMAT = 1


def grow(
    config: SourceLike = None,
    *,
    out: str | Path,
    count: int = 1,
    days: float = 120,
    seed: int = 0,
    format: str = "obj",
    detail: Detail = "close",
    lpy: str | Path | None = None,
    overrides: Overrides = (),
) -> list[Path]:
    """Write `count` plants, of seeds `seed` onwards, and return their files.

    `config` is a preset's name, a YAML file or settings. `lpy` grows that L-Py model, and `config` is then
    its settings, if any.
    """
    for name, value, choices in (("format", format, FORMATS), ("detail", detail, get_args(Detail))):
        if value not in choices:
            raise TomatoforgeError(f"unknown {name} '{value}'{suggestion(value, choices)}")
    if not 1 <= count <= MOST_PLANTS:
        raise TomatoforgeError(f"count must be from 1 to {MOST_PLANTS}, not {count}")
    source = (
        PLANT_PRESETS.load(config, overrides)
        if lpy is None
        else PLANT_PRESETS.load_lpy(lpy, config, overrides)
    )
    named = lpy or config or PLANT_PRESETS.default
    label = Path(named).stem if isinstance(named, str | Path) else source.crop
    folder, paths, seeds = Path(out), [], range(seed, seed + count)
    plants = (grow_plant(source, days=days, seed=own_seed) for own_seed in seeds)
    first = next(plants)  # so that bad input leaves no folder behind
    claim_folder(folder, _TABLE, _is_our_table)
    _write_table(folder)

    def write(grown: tuple[int, Plant]) -> Path:
        own_seed, plant = grown
        name = f"{label}_day{days:g}_seed{own_seed}"
        write_plant(path := folder / f"{name}.{format}", plant, detail)
        _write_fruit(folder / f"{name}_fruit.csv", plant)
        record = {
            "format": _RECORD_FORMAT,
            "version": __version__,
            "traits": {"plant": name, "seed": own_seed, "stage": plant.stage, **plant.traits},
            "settings": source.model_dump(mode="json"),
        }
        write_json(folder / f"{name}{_RECORD_SUFFIX}", record)
        return path

    try:
        with progress("Growing", count) as advance:
            for path in ordered_map(write, zip(seeds, chain([first], plants), strict=True)):
                paths.append(path)
                advance(1)
    finally:
        _write_table(folder)
    return paths


def write_plant(path: Path, plant: Plant, detail: Detail = "close") -> None:
    """As OBJ, GLB or L-Py, by the path's suffix, with a material or a module for each organ class."""
    format = path.suffix.lower().removeprefix(".")
    if format not in FORMATS:
        raise TomatoforgeError(f"{path.name} must end in .obj, .glb or .lpy")
    mesh = plant.mesh(detail)
    if format == "lpy":
        write_lpy(path, plant, mesh)
    else:
        (write_obj if format == "obj" else write_glb)(
            path, mesh, plant.organs.kind[mesh.face_organ], plant.classes
        )


def _write_fruit(path: Path, plant: Plant) -> None:
    organs, rows = plant.organs, []
    for i in np.flatnonzero(organs.kind == FRUIT):
        ripeness = float(organs.ripeness[i])
        stages = (
            ("",) * 3
            if math.isnan(ripeness)
            else (f"{ripeness:.4g}", usda_stage(ripeness), laboro_stage(ripeness))
        )
        lengths = (round(float(value), 5) for value in (*organs.centre[i], organs.diameter[i]))
        rows.append((organs.id[i], organs.truss[i] or "", *lengths, *stages))
    write_csv(path, ("id", "truss", "x_m", "y_m", "z_m", "diameter_m", "ripeness", "usda", "laboro"), rows)


def _is_our_table(path: Path) -> bool:
    """Ours has a record beside it for each row."""
    return any(path.parent.glob(f"*{_RECORD_SUFFIX}")) or not path.read_text("utf-8-sig", "replace").strip()


def _write_table(folder: Path) -> None:
    """One row for each plant in the folder, from this run or an earlier one."""
    records = sorted(folder.glob(f"*{_RECORD_SUFFIX}"), key=lambda path: (len(path.name), path.name))
    plants: list[dict[str, Any]] = [read_json_object(path)["traits"] for path in records]
    header = list(dict.fromkeys(name for traits in plants for name in traits))
    cells = ([traits.get(name, "") for name in header] for traits in plants)
    write_csv(
        folder / _TABLE, header, ([round(c, 4) if isinstance(c, float) else c for c in row] for row in cells)
    )
