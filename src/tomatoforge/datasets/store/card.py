"""The dataset card, `README.md`, and the contact sheet that it shows. Both follow the shards present."""

import hashlib
import json
from collections import Counter
from pathlib import Path
from typing import Any

import jinja2
import yaml

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.files import atomic_path, write_text
from tomatoforge.datasets.cards import CARD, Card
from tomatoforge.datasets.encoding import encode_picture
from tomatoforge.datasets.manifest import read_manifest
from tomatoforge.datasets.store.reading import ParquetDataset
from tomatoforge.datasets.store.shards import find_shards, split_names
from tomatoforge.datasets.views import contact_sheet, spread

CONTACT_SHEET = "contact_sheet.jpg"
_SHEET_ROWS = 8


def write_card(folder: Path) -> None:
    """Bring the card and the contact sheet up to date, keeping whatever a user has added to the card."""
    dataset = ParquetDataset(folder, read_manifest(folder), find_shards(folder), None)
    if len(dataset):
        with atomic_path(folder / CONTACT_SHEET) as partial:
            partial.write_bytes(dataset_sheet(dataset))
        write_text(folder / CARD, dataset_card(dataset).text)


def dataset_sheet(dataset: ParquetDataset) -> bytes:
    frames = [dataset.read(index) for index in spread(len(dataset), _SHEET_ROWS)]
    return encode_picture(contact_sheet(frames), quality=75)


def dataset_card(dataset: ParquetDataset, source: str = "path/to/this/folder") -> Card:
    """`source` is the name by which the card's examples load it."""
    if not len(dataset):
        raise TomatoforgeError(f"{dataset.folder} holds no frames yet")
    frames: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for shard, rows in zip(dataset.shards, dataset.rows, strict=True):
        frames[shard.split] += rows
        sizes[shard.split] += (dataset.folder / shard.name).stat().st_size
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tomatoforge.datasets"),
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    body = environment.get_template("card.md").render(
        manifest=dataset.manifest,
        settings=yaml.safe_dump(dataset.manifest.settings, sort_keys=False, default_flow_style=None),
        first=dataset.read(0),
        frames=frames,
        sizes=sizes,
        source=source,
        sheet=CONTACT_SHEET,
    )
    card = Card.read(dataset.folder / CARD)
    suggested = {
        "task_categories": ["image-segmentation", "object-detection"],
        "tags": ["tomatoforge", "agriculture", *(["synthetic"] if dataset.synthetic else [])],
    }
    return Card(suggested | card.header | {"configs": [_config(dataset)]}, card.body).with_section(
        "dataset", body
    )


def _config(dataset: ParquetDataset) -> dict[str, Any]:
    # `load_dataset` keys its cache on the folder's name and this header, so the header must change
    # with the contents, or an extended or same-named dataset is served from the cache.
    digest = hashlib.sha256(json.dumps(dataset.manifest.model_dump(mode="json"), sort_keys=True).encode())
    for shard in dataset.shards:
        path = dataset.folder / shard.name
        with path.open("rb") as file:
            head = file.read(4096)  # reaches the checksum of the first pictures
        digest.update(f"{shard.name} {path.stat().st_size}".encode() + head)
    return {
        "config_name": "default",
        "description": f"tomatoforge dataset {digest.hexdigest()[:16]}",
        "data_files": [
            {"split": split, "path": f"data/{split}/{'[0-9]' * 6}.parquet"}
            for split in split_names(dataset.shards)
        ],
    }
