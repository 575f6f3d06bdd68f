"""What every dataset offers, however it is stored."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence

from tomatoforge.core.classes import ClassTable
from tomatoforge.datasets.frame import Frame

LABEL_IMAGES = ("semantic", "depth", "plant_instance", "fruit_instance")


class Dataset(ABC):
    """Frames by index. It can be pickled, so that loader processes can share it."""

    name: str  # for reports; never a whole path
    split: str | None  # None where the frames come from all splits, or there are none
    classes: ClassTable
    labelled: tuple[str, ...]  # the classes after 0 that its masks mark; any other may lie in class 0
    synthetic: bool
    terms: str | None  # credit and licence, which carry over to whatever is made from it
    ids: Sequence[str]
    objects: tuple[str, ...] = ()  # which of "fruit" and "plant" it marks one by one, as masks or boxes
    stages: tuple[str, ...] = ()  # the growth stages that its plants can be in, in order
    notes: tuple[str, ...] = ()  # what was left out or is missing, for the user to know

    @abstractmethod
    def read(self, index: int, labels: Collection[str] = LABEL_IMAGES) -> Frame:
        """The frame, with only those of its label images that `labels` names."""

    def stored_image(self, index: int) -> bytes | None:
        """The picture as an upright JPEG or PNG without metadata, if it is stored so."""
        return None

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Frame]:
        return map(self.read, range(len(self)))
