"""Which of a folder's files go to the Hub, and the check that none of them gives away anything private."""

import re
from dataclasses import dataclass
from pathlib import Path

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets.cards import CARD, Card
from tomatoforge.datasets.hub.fetching import Kind
from tomatoforge.datasets.manifest import MANIFEST, read_description, read_manifest
from tomatoforge.datasets.store.card import CONTACT_SHEET, dataset_card, dataset_sheet
from tomatoforge.datasets.store.reading import ParquetDataset
from tomatoforge.datasets.store.shards import find_shards

Files = dict[str, Path | bytes]  # by name in the repository

_TEXT_SUFFIXES = (".md", ".json", ".yaml", ".yml", ".txt", ".csv")
_VOCABULARIES = ("tokenizer.json", "vocab.json", "vocab.txt", "merges.txt")  # any string may be a token
_PRIVATE = {
    "an access token": re.compile(r"\bhf_[A-Za-z0-9]{30,}"),
    "a local path": re.compile(r"""(?<![^\s"'`(=])(~?(/[\w.-]+){2,}|[A-Za-z]:[\\/]+\w|\\\\+\w+\\+\w)"""),
}


@dataclass(frozen=True)
class Contents:
    kind: Kind
    files: Files  # without the card
    card: Card
    terms: str


def folder_contents(folder: Path, repo_id: str) -> Contents:
    description = read_description(folder)
    terms = str(description.get("terms") or "")
    if description.get("kind") == "model":
        names = description.get("files")
        if not isinstance(names, list) or not (folder / CARD).is_file():
            raise TomatoforgeError(
                f"{folder} is not a finished model: it lacks its card or its list of files"
            )
        files = _own_files(folder, [MANIFEST, *(str(name) for name in names if name != CARD)])
        return Contents("model", files, Card.read(folder / CARD), terms)
    manifest = read_manifest(folder)
    if manifest.layout != "parquet":
        raise TomatoforgeError(
            f"{folder} is a {manifest.layout} export; publish one made with --format parquet"
        )
    dataset = ParquetDataset(folder, manifest, find_shards(folder), None)
    card = dataset_card(dataset, repo_id)
    files = _own_files(folder, [MANIFEST, *(shard.name for shard in dataset.shards)])
    return Contents("dataset", files | {CONTACT_SHEET: dataset_sheet(dataset)}, card, terms)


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


def refuse_private_text(files: Files) -> None:
    for name, content in files.items():
        if name.endswith(_TEXT_SUFFIXES) and Path(name).name not in _VOCABULARIES:
            data = content.read_bytes() if isinstance(content, Path) else content
            for number, line in enumerate(data.decode(errors="replace").splitlines(), 1):
                for what, pattern in _PRIVATE.items():
                    if pattern.search(line):
                        raise TomatoforgeError(
                            f"line {number} of {name} holds {what}; remove it before publishing"
                        )
