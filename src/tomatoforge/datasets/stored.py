"""What the datasets that we write share, whatever their layout."""

from pathlib import Path

from tomatoforge.datasets.dataset import Dataset
from tomatoforge.datasets.manifest import Manifest


class StoredDataset(Dataset):
    """A dataset that its manifest describes."""

    def __init__(self, folder: Path, manifest: Manifest, split: str | None) -> None:
        self.folder, self.manifest, self.split = folder.resolve(), manifest, split
        self.name = self.folder.name
        self.classes, self.labelled, self.objects = manifest.classes, manifest.labelled, manifest.objects
        self.synthetic, self.terms, self.stages = manifest.synthetic, manifest.terms, manifest.stages
