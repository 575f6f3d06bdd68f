"""What models on pretrained transformers weights share: strict loading, LoRA and blending."""

from abc import abstractmethod
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from safetensors.torch import load_file

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets.manifest import read_description
from tomatoforge.segmentation.record import ModelRecord
from tomatoforge.segmentation.segmenter import Segmenter, reading_weights

transformers.logging.disable_progress_bar()

_SPECIAL_TOKENS = 10
_SAM3_ACCESS = (
    "SAM 3's weights are gated: ask for access at https://huggingface.co/facebook/sam3 and run "
    "`hf auth login`, or give a folder that holds them. The `compact` model needs no access"
)


def from_pretrained(loader: Any, source: str, **options: Any) -> Any:
    """Load from a folder or the Hub's cache, and go online only for what is not there."""
    if Path(source).is_absolute() and not Path(source).is_dir():
        raise TomatoforgeError(
            f"the base weights in {source} are gone; put them back, or correct `base` in tomatoforge.json"
        )
    for offline in (True, False):
        try:
            loaded = loader.from_pretrained(source, local_files_only=offline, **options)
            # Without its files a tokenizer still loads, and then makes all phrases alike.
            if not isinstance(loaded, transformers.PreTrainedTokenizerBase) or len(loaded) > _SPECIAL_TOKENS:
                return loaded
            cause = "its tokenizer's files are missing"
        except OSError as error:
            cause = str(error).splitlines()[0]
    raise TomatoforgeError(_SAM3_ACCESS if source == "facebook/sam3" else f"cannot load {source}: {cause}")


def load_network(loader: Any, source: str, **options: Any) -> Any:
    """transformers fills missing weights with random ones; here they are an error."""
    with reading_weights(source):
        network, report = from_pretrained(
            loader, source, dtype=torch.float32, use_safetensors=True, output_loading_info=True, **options
        )
    if missing := sorted(report["missing_keys"]):
        raise TomatoforgeError(f"{source} lacks {len(missing)} of the model's weights, such as {missing[0]}")
    return network


class PretrainedSegmenter(Segmenter):
    def __init__(self, record: ModelRecord, folder: Path | None) -> None:
        super().__init__(record)
        self.source = str(folder.resolve() if folder and record.weights == "whole" else record.base)
        self.network = self._load_network(self.source)
        # peft changes `network` in place. Its wrapper stays out of the module tree, or each weight
        # would be listed twice.
        self._adapters: list[peft.PeftModel] = []
        if folder and record.weights == "adapter":
            self._load_adapter(folder)

    @abstractmethod
    def _load_network(self, source: str) -> Any: ...

    @abstractmethod
    def _blocks(self) -> tuple[str, int]:
        """The name of the list of vision blocks, and its length."""

    def _unused(self, parameter: str) -> bool:
        """Whether no loss reaches this parameter of `network`."""
        return False

    def tune_with_lora(self, rank: int, alpha: float, blocks: int) -> None:
        """Train adapters on q, k and v of the last `blocks` vision blocks, or go on with the model's own."""
        if not self._adapters:
            name, count = self._blocks()
            targets = "|".join(map(str, range(max(0, count - blocks), count)))
            pattern = rf"{name}\.({targets})\.attention\.(q|k|v)_proj"
            config = peft.LoraConfig(r=rank, lora_alpha=alpha, target_modules=pattern)
            self._adapters = [peft.get_peft_model(self.network, config)]
        for name, parameter in self.network.named_parameters():
            parameter.requires_grad_(".lora_" in name)
        self.record = self.record.but(method="lora", weights="adapter", base=self.source, alpha=None)

    def tune_fully(self) -> None:
        self.merge_adapter()
        for name, parameter in self.network.named_parameters():
            parameter.requires_grad_(not self._unused(name))
        self.record = self.record.but(method="full", weights="whole", base=self.source, alpha=None)

    def merge_adapter(self) -> None:
        if self._adapters:
            self._adapters.pop().merge_and_unload()
            self.record = self.record.but(weights="whole")

    @torch.no_grad()
    def blend(self, alpha: float) -> None:
        """WiSE-FT: each weight becomes (1 − α) × base + α × tuned."""
        if self._adapters:
            for name, parameter in self.network.named_parameters():
                if ".lora_B." in name:
                    parameter.mul_(alpha)
        else:
            blend_into(self.network, self._load_network(str(self.record.base)), alpha)
        share = alpha if self.record.alpha is None else alpha * self.record.alpha
        self.record = self.record.but(alpha=share, scores={})

    def _load_adapter(self, folder: Path) -> None:
        read_description(folder, "adapter_config.json")  # says so if it is damaged
        config = peft.LoraConfig.from_pretrained(str(folder))
        config.base_model_name_or_path = None  # the record has the last word
        try:
            adapter = peft.get_peft_model(self.network, config)
        except ValueError as error:
            raise TomatoforgeError(f"the adapter in {folder} does not fit its base model: {error}") from None
        with reading_weights(folder):
            saved = load_file(folder / "adapter_model.safetensors")
            wanted = peft.get_peft_model_state_dict(adapter, save_embedding_layers=False)
            if odd := sorted(saved.keys() ^ wanted.keys()):
                raise TomatoforgeError(f"the adapter in {folder} does not fit its base model at {odd[0]}")
            peft.set_peft_model_state_dict(adapter, saved)
        self._adapters = [adapter]

    def _write_weights(self, folder: Path) -> None:
        if self._adapters:
            self._adapters[0].save_pretrained(str(folder), save_embedding_layers=False)
        else:
            self.network.save_pretrained(folder)


@torch.no_grad()
def blend_into(tuned: torch.nn.Module, start: torch.nn.Module, alpha: float) -> None:
    starts = start.state_dict()
    for name, tensor in tuned.state_dict().items():
        if tensor.is_floating_point():
            tensor.copy_(torch.lerp(starts[name].to(tensor.device), tensor, alpha))
