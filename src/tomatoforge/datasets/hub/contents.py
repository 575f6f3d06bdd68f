"""Which of a folder's files go to the Hub, and the check that none of them gives away anything private."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets.cards import CARD, Card
from tomatoforge.datasets.hub.fetching import Kind
from tomatoforge.datasets.manifest import MANIFEST, read_description, read_manifest
from tomatoforge.datasets.privacy import PRIVATE_TEXT, without_paths
from tomatoforge.datasets.store.card import CONTACT_SHEET, dataset_card, dataset_sheet
from tomatoforge.datasets.store.reading import ParquetDataset
from tomatoforge.datasets.store.shards import find_shards

Files = dict[str, Path | bytes]  # by name in the repository

_TEXT_SUFFIXES = (".md", ".json", ".yaml", ".yml", ".txt", ".csv")
_VOCABULARIES = ("tokenizer.json", "vocab.json", "vocab.txt", "merges.txt")  # any string may be a token


@dataclass(frozen=True)
class Contents:
    kind: Kind
    files: Files  # without the card
    card: Card
    terms: str  # of the real data in it


def folder_contents(folder: Path, repo_id: str) -> Contents:
    description = read_description(folder)
    if description.get("kind") == "model":
        return _model_contents(folder, description, repo_id)
    manifest = read_manifest(folder)
    if manifest.layout != "parquet":
        raise TomatoforgeError(
            f"{folder} is a {manifest.layout} export; publish one made with --format parquet"
        )
    dataset = ParquetDataset(folder, manifest, find_shards(folder), None)
    card = dataset_card(dataset, repo_id)
    files = _own_files(folder, [MANIFEST, *(shard.name for shard in dataset.shards)])
    return Contents("dataset", files | {CONTACT_SHEET: dataset_sheet(dataset)}, card, manifest.terms or "")


def _model_contents(folder: Path, description: dict[str, Any], repo_id: str) -> Contents:
    if not isinstance(description.get("files"), list) or not (folder / CARD).is_file():
        raise TomatoforgeError(f"{folder} is not a finished model: it lacks its card or its list of files")
    if description.get("weights") == "adapter" and without_paths(description["base"]) != description["base"]:
        raise TomatoforgeError(
            f"{folder} is an adapter for weights in a local folder, so nobody else could load it; "
            "train it from a Hub id, or publish a whole model"
        )
    names = [MANIFEST, *(str(name) for name in description["files"] if name != CARD)]
    card = Card.read(folder / CARD)
    if "license_name" in card.header:
        if not (folder / "LICENSE").is_file():
            raise TomatoforgeError(
                f"this model's licence must go with it: save {card.header.get('license_link', 'its text')} "
                f"as {folder / 'LICENSE'}"
            )
        names.append("LICENSE")
    files = _own_files(folder, names)
    for name in filter(_is_prose_or_settings, names):
        if (
            name.endswith(".json")
            and (plain := without_paths(values := read_description(folder, name))) != values
        ):
            files[name] = json.dumps(plain, indent=2, ensure_ascii=False).encode()
    learnt_from = (data for data in description.get("data", ()) if "training" in data.get("use", "training"))
    terms = " ".join(data.get("terms") or "" for data in learnt_from)
    return Contents("model", files, Card(card.header, card.body.replace("THIS_MODEL", repo_id)), terms)


def _own_files(folder: Path, names: list[str]) -> Files:
    for name in names:
        path = folder / name
        if (
            Path(name).is_absolute()
            or ".." in Path(name).parts
            or not path.resolve().is_relative_to(folder.resolve())
        ):
            raise TomatoforgeError(f"{name} leads outside {folder}, so it is not published")
        if not path.is_file():
            raise TomatoforgeError(f"{folder} lacks its file {name}")
    return {name: folder / name for name in names}


def _is_prose_or_settings(name: str) -> bool:
    return name.endswith(_TEXT_SUFFIXES) and Path(name).name not in _VOCABULARIES


def refuse_private_text(files: Files) -> None:
    for name in filter(_is_prose_or_settings, files):
        data = content.read_bytes() if isinstance(content := files[name], Path) else content
        for number, line in enumerate(data.decode(errors="replace").splitlines(), 1):
            for what, pattern in PRIVATE_TEXT.items():
                if pattern.search(line):
                    raise TomatoforgeError(
                        f"line {number} of {name} holds {what}; remove it before publishing"
                    )
