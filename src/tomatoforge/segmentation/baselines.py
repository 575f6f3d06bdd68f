"""The papers' supervised networks, from their own libraries, with random starting weights."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import transformers
from huggingface_hub.errors import StrictDataclassError
from safetensors.torch import load_model, save_model
from torch import Tensor, nn

from tomatoforge.core.classes import ClassTable
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.settings import suggestion
from tomatoforge.segmentation.prompts import Prompts, phrase_classes
from tomatoforge.segmentation.record import ModelRecord
from tomatoforge.segmentation.segmenter import Groups, Maps, Segmenter, enlarged, normalised, reading_weights

WEIGHTS_FILE = "model.safetensors"


class Baseline(Segmenter):
    """One output for each class, trained with the same sigmoid loss as the prompted models."""

    takes_text = False
    defaults: tuple[tuple[str, Any], ...] = ()

    def __init__(self, record: ModelRecord, folder: Path | None) -> None:
        architecture = dict(self.defaults) | record.architecture
        super().__init__(record.but(architecture=architecture, weights="whole", method="full"))
        try:
            self.network = self._build(len(record.classes) - 1, architecture)
        except (StrictDataclassError, TypeError, ValueError, IndexError) as error:
            raise TomatoforgeError(f"architecture: {' '.join(str(error).split())}") from None
        if folder:
            with reading_weights(folder):
                load_model(self.network, folder / WEIGHTS_FILE)

    @abstractmethod
    def _build(self, outputs: int, architecture: dict[str, Any]) -> Any: ...

    @abstractmethod
    def _logits(self, pixels: Tensor) -> Tensor: ...

    def forward(self, images: Tensor, groups: Groups) -> Maps:
        class_of = phrase_classes(self.record.prompts)
        outputs = [self.record.classes.index(class_of[group[0]]) - 1 for group in groups]
        return Maps(enlarged(self._logits(normalised(images))[:, outputs], images))

    def learn_phrases(self, classes: ClassTable, prompts: Prompts, negatives: Sequence[str]) -> None:
        if classes != self.record.classes:
            raise TomatoforgeError(f"a trained {self.record.family} model cannot take on new classes")
        super().learn_phrases(classes, prompts, ())

    def _write_weights(self, folder: Path) -> None:
        save_model(self.network, str(folder / WEIGHTS_FILE))


class _EncoderDecoder(Baseline):
    decoder: str  # its name in segmentation-models-pytorch

    def _build(self, outputs: int, architecture: dict[str, Any]) -> nn.Module:
        import segmentation_models_pytorch  # slow to import, and no other model needs it

        _refuse_unknown(architecture, list(dict(self.defaults)))
        try:
            return getattr(segmentation_models_pytorch, self.decoder)(
                encoder_weights=None, classes=outputs, **architecture
            )
        except KeyError:
            raise TomatoforgeError(
                f"architecture: there is no encoder {architecture['encoder_name']}"
            ) from None

    def _logits(self, pixels: Tensor) -> Tensor:
        return self.network(pixels)


class DeepLabV3Plus(_EncoderDecoder):
    decoder, multiple = "DeepLabV3Plus", 16
    defaults = (("encoder_name", "resnet50"), ("decoder_channels", 256))


class Fpn(_EncoderDecoder):
    """The apple paper's baseline for trunks."""

    decoder, multiple = "FPN", 32
    defaults = (
        ("encoder_name", "vgg16_bn"),
        ("decoder_pyramid_channels", 256),
        ("decoder_segmentation_channels", 128),
    )


class SegFormer(Baseline):
    multiple = 32
    # MiT-B2
    defaults = (("depths", (3, 4, 6, 3)), ("hidden_sizes", (64, 128, 320, 512)), ("decoder_hidden_size", 768))

    def _build(self, outputs: int, architecture: dict[str, Any]) -> Any:
        _refuse_unknown(architecture, list(transformers.SegformerConfig.__annotations__))
        config = transformers.SegformerConfig(num_labels=outputs, **architecture)
        return transformers.SegformerForSemanticSegmentation(config)

    def _logits(self, pixels: Tensor) -> Tensor:
        return self.network(pixels).logits


class Eomt(Baseline):
    """Each class has its own query, so no matching is needed and partly labelled data can be used."""

    multiple = 16
    fixed_window = True
    # ViT-B
    defaults = (
        ("hidden_size", 768),
        ("num_hidden_layers", 12),
        ("num_attention_heads", 12),
        ("num_blocks", 3),
    )

    def _build(self, outputs: int, architecture: dict[str, Any]) -> Any:
        _refuse_unknown(architecture, list(transformers.EomtConfig.__annotations__))
        fixed = {"num_labels": outputs, "num_queries": outputs, "image_size": self.record.window}
        network = transformers.EomtForUniversalSegmentation(transformers.EomtConfig(**architecture | fixed))
        network.attn_mask_probs.zero_()  # no masked attention, as at the end of EoMT's own annealing
        return network

    def _logits(self, pixels: Tensor) -> Tensor:
        return self.network(pixels).masks_queries_logits


def _refuse_unknown(architecture: dict[str, Any], known: list[str]) -> None:
    for key in architecture:
        if key not in known:
            raise TomatoforgeError(f"architecture: unknown setting '{key}'{suggestion(key, known)}")
