"""The interface behind which every model stands."""

import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from tomatoforge import __version__
from tomatoforge.core.classes import ClassTable
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.files import write_json, write_text
from tomatoforge.segmentation.card import model_card
from tomatoforge.segmentation.prompts import Prompts, phrase_classes
from tomatoforge.segmentation.record import RECORD_FILE, ModelRecord

Groups = Sequence[Sequence[str]]
Role = Literal["head", "encoder", "text"]

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Maps(NamedTuple):
    logits: Tensor  # (B, groups, H, W) float32, one sigmoid each
    fruit: Tensor | None = None  # (B, 6, H, W) float32, laid out as `instances` says


class Segmenter(nn.Module, ABC):
    """A network that gives one map for each group of phrases."""

    multiple = 1  # of an input's sides
    fixed_window = False  # whether inputs must be squares of `record.window`
    open_vocabulary = False
    takes_text = True
    gives_fruit_fields = False

    def __init__(self, record: ModelRecord) -> None:
        super().__init__()
        self.record = record

    @abstractmethod
    def forward(self, images: Tensor, groups: Groups) -> Maps:
        """`images` are (B, H, W, 3) uint8 sRGB. Each is encoded once, for all groups."""

    @abstractmethod
    def _write_weights(self, folder: Path) -> None: ...

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def role(self, parameter: str) -> Role:
        """Which learning rate the named parameter takes."""
        return "head"

    def checkpoint_gradients(self) -> None:
        """Recompute activations during the backward pass, to save memory."""
        raise TomatoforgeError(f"{self.record.family} has no gradient checkpointing")

    def merge_adapter(self) -> None:
        """Fold any LoRA adapter into the weights, which makes inference faster."""

    def learn_phrases(self, classes: ClassTable, prompts: Prompts, negatives: Sequence[str]) -> None:
        """Get ready to be trained on these."""
        self.record = self.record.but(classes=classes, prompts=prompts, negatives=negatives)

    def check_phrases(self, phrases: Sequence[str]) -> None:
        known = phrase_classes(self.record.prompts)
        for phrase in phrases:
            if not self.open_vocabulary and phrase not in known and phrase not in self.record.negatives:
                raise TomatoforgeError(
                    f"this {self.record.family} model was not trained on '{phrase}' and knows only: "
                    f"{', '.join(known)}. Train it on the phrase, or use sam3, which takes any"
                )

    def save(self, folder: Path) -> None:
        """Write the weights, the card and, last, the record that makes the folder a model."""
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as staging:
            self._write_weights(Path(staging))
            names = {path.name for path in Path(staging).iterdir()}
            (usual := Path(staging) / ".mode").touch()
            (folder / RECORD_FILE).unlink(missing_ok=True)
            for name in names:
                shutil.copymode(usual, Path(staging) / name)  # safetensors writes for the owner alone
                (Path(staging) / name).replace(folder / name)
        self.record = self.record.but(files=sorted({*names, "README.md", RECORD_FILE}), version=__version__)
        write_text(folder / "README.md", model_card(self.record))
        write_json(folder / RECORD_FILE, self.record.model_dump(mode="json"))


def normalised(
    images: Tensor, mean: Sequence[float] = IMAGENET_MEAN, std: Sequence[float] = IMAGENET_STD
) -> Tensor:
    """(B, H, W, 3) uint8 to (B, 3, H, W) float32."""
    pixels = images.float() / 255
    return ((pixels - pixels.new_tensor(mean)) / pixels.new_tensor(std)).permute(0, 3, 1, 2)


def enlarged(logits: Tensor, images: Tensor) -> Tensor:
    """(B, C, h, w) logits at the size of (B, H, W, 3) `images`."""
    return nn.functional.interpolate(logits.float(), images.shape[1:3], mode="bilinear")


@contextmanager
def reading_weights(source: Path | str) -> Iterator[None]:
    """Report weights that are damaged, or made for another network, as the user's to mend."""
    try:
        yield
    except KeyError as error:
        raise TomatoforgeError(f"the weights in {source} are another network's: they lack {error}") from None
    except (SafetensorError, RuntimeError) as error:
        cause = " ".join(str(error).split())[:300]
        raise TomatoforgeError(f"the weights in {source} cannot be loaded: {cause}") from None
