"""The pretrained networks of the pipeline, through transformers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
import transformers

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.pictures import Picture
from tomatoforge.segmentation.devices import autocast, best_device, memory_advice
from tomatoforge.segmentation.prediction import resized
from tomatoforge.segmentation.pretrained import from_pretrained, load_network
from tomatoforge.segmentation.settings import Precision
from tomatoforge.segmentation.trees.depth import inverse
from tomatoforge.segmentation.trees.diamond import Points
from tomatoforge.segmentation.trees.prompt import Prompt
from tomatoforge.segmentation.trees.trunks import Map

# By model type: the network's class and its image processor's.
_SAMS = {
    "sam": ("SamModel", "SamImageProcessor"),
    "sam_hq": ("SamHQModel", "SamImageProcessor"),
    "sam2": ("Sam2Model", "Sam2ImageProcessor"),
    "sam2_video": ("Sam2Model", "Sam2ImageProcessor"),
}


def _config(source: str) -> Any:
    try:
        return from_pretrained(transformers.AutoConfig, source, trust_remote_code=False)
    except ValueError:
        raise TomatoforgeError(f"{source} is not a model in transformers' format") from None


@contextmanager
def _without_warnings() -> Iterator[None]:
    """SAM 2's checkpoints hold its video model too, and loading one warns of that at length."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(verbosity)


class Sam:
    """Keeps the last photo's embedding, so that it is encoded once for all trees and strategies."""

    def __init__(self, source: str, precision: Precision) -> None:
        self.precision, self.device = precision, best_device()
        with _without_warnings():
            self.kind = _config(source).model_type
            if self.kind not in _SAMS:
                raise TomatoforgeError(f"sam: {source} is a {self.kind} model, not a SAM, SAM 2 or SAM-HQ")
            network, processor = (getattr(transformers, name) for name in _SAMS[self.kind])
            self.network = load_network(network, source).to(self.device)
            self.processor = from_pretrained(processor, source)
        self._photo: Picture | None = None

    def __call__(self, photo: Picture, prompts: list[Prompt]) -> Map:
        """(prompts, H, W) logits."""
        logits = np.empty((len(prompts), *photo.shape[:2]), np.float32)
        with torch.no_grad(), autocast(self.device, self.precision), memory_advice("choose a smaller sam"):
            if prompts and (self._photo is None or not np.array_equal(photo, self._photo)):
                self._embedding, self._size, self._filled = self._encode(photo)
                self._photo = photo.copy()
            for number, prompt in enumerate(prompts):
                coarse = self._decode(prompt.scaled(self._size / photo.shape[1::-1]))
                width, height = np.maximum(np.rint(self._filled * coarse.shape[::-1]), 1).astype(int)
                logits[number] = resized(coarse[:height, :width], *photo.shape[:2])
        return logits

    def _encode(self, photo: Picture) -> tuple[dict[str, Any], Points, Points]:
        """The embedding, the photo's width and height in the network's input, and their shares of it."""
        inputs = self.processor(images=photo, return_tensors="pt", input_data_format="channels_last")
        pixels = inputs["pixel_values"].to(self.device)
        whole = np.array(pixels.shape[:1:-1], np.float64)
        # SAM 2 stretches a photo to a square, and the others pad it.
        size = (
            whole
            if self.kind.startswith("sam2")
            else np.array(inputs["reshaped_input_sizes"][0].tolist()[::-1])
        )
        embedding = self.network.get_image_embeddings(pixels)
        if self.kind == "sam_hq":
            return (
                {"image_embeddings": embedding[0], "intermediate_embeddings": embedding[1]},
                size,
                size / whole,
            )
        return {"image_embeddings": embedding}, size, size / whole

    def _decode(self, prompt: Prompt) -> Map:
        given = {}
        if len(prompt.on):
            given["input_points"] = torch.tensor(np.vstack([prompt.on, prompt.off])[None, None]).float()
            given["input_labels"] = torch.tensor([[[1] * len(prompt.on) + [0] * len(prompt.off)]])
        if len(prompt.box):
            given["input_boxes"] = torch.tensor(prompt.box.reshape(1, 1, 4)).float()
        given = {name: tensor.to(self.device) for name, tensor in given.items()}
        masks = self.network(**self._embedding, **given, multimask_output=False).pred_masks
        return masks[0, 0, 0].float().cpu().numpy()


class Grounding:
    """Grounding DINO: boxes for a phrase."""

    def __init__(self, source: str) -> None:
        if "grounding-dino" not in (kind := _config(source).model_type):
            raise TomatoforgeError(f"grounding.model: {source} is a {kind} model, not a Grounding DINO")
        self.device = best_device()
        self.network = load_network(transformers.AutoModelForZeroShotObjectDetection, source).to(self.device)
        self.processor = from_pretrained(transformers.GroundingDinoProcessor, source)

    @torch.no_grad()
    def __call__(self, photo: Picture, phrase: str, threshold: float) -> list[tuple[Prompt, float]]:
        """Each box with its score, best first, without those that mostly repeat a better one."""
        from torchvision.ops import nms

        text = phrase.lower().strip(" .") + "."
        inputs = self.processor(images=photo, text=text, return_tensors="pt").to(self.device)
        found = self.processor.post_process_grounded_object_detection(
            self.network(**inputs), inputs["input_ids"], threshold, target_sizes=[photo.shape[:2]]
        )[0]
        kept = nms(found["boxes"], found["scores"], 0.5)
        corners = found["boxes"][kept].double().cpu().numpy().reshape(-1, 2, 2).clip(0, photo.shape[1::-1])
        return [
            (Prompt(box=box), score)
            for box, score in zip(corners, found["scores"][kept].tolist(), strict=True)
        ]


class DepthEstimator:
    def __init__(self, source: str) -> None:
        config = _config(source)
        if type(config) not in transformers.MODEL_FOR_DEPTH_ESTIMATION_MAPPING:
            raise TomatoforgeError(
                f"vegetation.depth_model: {source} is a {config.model_type} model, not one of depth"
            )
        self.device = best_device()
        self.network = load_network(transformers.AutoModelForDepthEstimation, source).to(self.device)
        self.processor = from_pretrained(transformers.AutoImageProcessor, source, trust_remote_code=False)
        # These give inverse depth, and the others metres.
        relative = getattr(config, "depth_estimation_type", None) == "relative"
        self.gives_nearness = relative or config.model_type == "dpt"

    @torch.no_grad()
    def __call__(self, photo: Picture) -> Map:
        """(H, W) 1 / depth, at some scale."""
        inputs = self.processor(images=photo, return_tensors="pt").to(self.device)
        sizes = {"target_sizes": [photo.shape[:2]]}
        if self.network.config.model_type == "zoedepth":  # it must be told how much was padding
            sizes["source_sizes"] = sizes["target_sizes"]
        found = self.processor.post_process_depth_estimation(self.network(**inputs), **sizes)[0]
        values = found["predicted_depth"].float().cpu().numpy().clip(min=0)
        return values if self.gives_nearness else inverse(values)
