"""Pairing labels with photos by name. Only files found inside the dataset's folder are ever opened."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path, PureWindowsPath

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets.photos import folded, is_photo
from tomatoforge.datasets.real.annotations import Annotation
from tomatoforge.datasets.real.mask_folders import MASK_FOLDERS
from tomatoforge.datasets.real.splits import split_in

_NOT_PHOTOS = {"depth", "depths", "segmentationobject", *MASK_FOLDERS}
Fit = tuple[int, ...]
Trait = tuple[str, object]


class PhotoIndex:
    def __init__(self, root: Path, files: Sequence[Path], annotations: Sequence[Annotation]) -> None:
        self.root, self._annotations = root, annotations
        masks = {path for annotation in annotations for path in annotation.masks.values()}
        label_folders = {annotation.source.parent for annotation in annotations if not annotation.masks}
        self.splits: dict[Path, str | None] = {}
        self._photos: list[Path] = []
        # By stem and trait, since a name such as 0001 may be in each of a thousand folders.
        self._by_stem: dict[str, dict[Trait, set[int]]] = {}
        for path in filter(is_photo, files):
            folders = self._folders(path)
            elsewhere = _NOT_PHOTOS.intersection(folders) and path.parent not in label_folders
            if path not in masks and not elsewhere:
                self.splits[path] = split_in(folders)
                having = self._by_stem.setdefault(folded(path.stem), defaultdict(set))
                own: list[Trait] = [("split", self.splits[path]), ("suffix", path.suffix.lower())]
                for trait in (*own, *_endings(folders), *(("folder", name) for name in folders)):
                    having[trait].add(len(self._photos))
                self._photos.append(path)
        self._split_folders = set(self.splits.values()) - {None}

    def pair(self) -> tuple[list[tuple[Path, Annotation]], list[str]]:
        """Each labelled photo with its labels, and the names of the photos that are missing."""
        claims: dict[tuple[Path, str | None], list[tuple[Fit, Annotation]]] = defaultdict(list)
        missing = []
        for annotation in self._annotations:
            if found := self._find(annotation):
                fit, photo = found
                split = annotation.split or self.splits[photo]
                claims[photo, split].append(((annotation.split is not None, *fit), annotation))
            else:
                missing.append(annotation.photo)
        in_a_split = {photo for photo, split in claims if split}
        pairs = []
        for (photo, split), rivals in claims.items():
            (fit, best), *others = sorted(rivals, key=lambda rival: rival[0], reverse=True)
            if others and others[0][0] == fit:
                raise TomatoforgeError(
                    f"{photo} is labelled twice, in {best.source} and {others[0][1].source}; keep one"
                )
            missing += (other.photo for _, other in others if other.split == best.split)
            if split or photo not in in_a_split:  # a file for the whole set often lies beside its splits
                pairs.append((photo, replace(best, split=split)))
        return pairs, missing

    def _find(self, annotation: Annotation) -> tuple[Fit, Path] | None:
        named = PureWindowsPath(annotation.photo)  # takes both kinds of slash
        label_folders = {*self._folders(annotation.source)}
        candidates = self._candidates(named, annotation.split, label_folders)
        ranked = sorted(
            ((self._fit(photo, named, label_folders), photo) for photo in candidates), reverse=True
        )
        if len(ranked) > 1 and ranked[0][0] == ranked[1][0]:
            raise TomatoforgeError(
                f"{annotation.source} could label either {ranked[1][1]} or {ranked[0][1]}; rename or move one"
            )
        return ranked[0] if ranked else None

    def _candidates(self, named: PureWindowsPath, split: str | None, label_folders: set[str]) -> list[Path]:
        """The photos of that name, less most of those that cannot fit best."""
        having = self._by_stem.get(folded(named.stem)) or self._by_stem.get(folded(named.name))
        if not having:
            return []
        found = having["ending", ()]
        if split in self._split_folders:  # another split may reuse the name
            found = having["split", None] | having["split", split]
        for trait in (*_endings(_all_folded(named.parts[:-1]))[:0:-1], ("suffix", named.suffix.lower())):
            found = found.intersection(having.get(trait, ())) or found
        near = filter(None, (having.get(("folder", name)) for name in label_folders))
        return [
            self._photos[number] for number in set.intersection(*sorted([found, *near], key=len)) or found
        ]

    def _folders(self, path: Path) -> tuple[str, ...]:
        return _all_folded(path.parts[len(self.root.parts) : -1])

    def _fit(self, photo: Path, named: PureWindowsPath, label_folders: set[str]) -> Fit:
        """Larger is better: the folders that the label names, its extension, then nearness to its file."""
        folders = self._folders(photo)
        tail = takewhile(
            lambda pair: pair[0] == pair[1],
            zip(folders[::-1], _all_folded(named.parts[-2::-1]), strict=False),
        )
        same_extension = photo.suffix.lower() == named.suffix.lower()
        return (
            len(list(tail)),
            same_extension,
            len({*folders} & label_folders),
            -len({*folders} ^ label_folders),
        )


def _endings(folders: tuple[str, ...]) -> list[Trait]:
    """From none of the folders to all of them, counted from the innermost."""
    return [("ending", folders[start:]) for start in range(len(folders), -1, -1)]


def _all_folded(parts: Sequence[str]) -> tuple[str, ...]:
    return tuple(folded(part) for part in parts)
