"""Pairing labels with photos by name. Only files found inside the dataset's folder are ever opened."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path, PureWindowsPath

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets.photos import is_photo
from tomatoforge.datasets.real.annotations import Annotation
from tomatoforge.datasets.real.mask_folders import MASK_FOLDERS
from tomatoforge.datasets.real.splits import split_in

_NOT_PHOTOS = {"depth", "depths", "segmentationobject", *MASK_FOLDERS}
Fit = tuple[int, ...]


class PhotoIndex:
    def __init__(self, root: Path, files: Sequence[Path], annotations: Sequence[Annotation]) -> None:
        self.root, self._annotations = root, annotations
        masks = {path for annotation in annotations for path in annotation.masks.values()}
        label_folders = {annotation.source.parent for annotation in annotations if not annotation.masks}
        self.splits: dict[Path, str | None] = {}
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for path in filter(is_photo, files):
            relative = path.relative_to(root)
            elsewhere = path.parent not in label_folders and _NOT_PHOTOS & {*_folded(relative.parts[:-1])}
            if path not in masks and not elsewhere:
                self.splits[path] = split_in(relative.parts[:-1])
                self._by_stem[path.stem.casefold()].append(path)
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
        candidates = self._by_stem.get(named.stem.casefold()) or self._by_stem.get(named.name.casefold(), [])
        if annotation.split in self._split_folders:  # another split may reuse the name
            candidates = [photo for photo in candidates if self.splits[photo] in (None, annotation.split)]
        ranked = sorted(
            ((self._fit(photo, named, annotation.source), photo) for photo in candidates), reverse=True
        )
        if len(ranked) > 1 and ranked[0][0] == ranked[1][0]:
            raise TomatoforgeError(
                f"{annotation.source} could label either {ranked[1][1]} or {ranked[0][1]}; rename or move one"
            )
        return ranked[0] if ranked else None

    def _fit(self, photo: Path, named: PureWindowsPath, source: Path) -> Fit:
        """Larger is better: the folders that the label names, its extension, then nearness to its file."""
        folders, label_folders = (_folded(path.relative_to(self.root).parts[:-1]) for path in (photo, source))
        tail = takewhile(
            lambda pair: pair[0] == pair[1], zip(folders[::-1], _folded(named.parts[-2::-1]), strict=False)
        )
        same_extension = photo.suffix.lower() == named.suffix.lower()
        return (
            len(list(tail)),
            same_extension,
            len({*folders} & {*label_folders}),
            -len({*folders} ^ {*label_folders}),
        )


def _folded(parts: Sequence[str]) -> list[str]:
    return [part.casefold() for part in parts]
