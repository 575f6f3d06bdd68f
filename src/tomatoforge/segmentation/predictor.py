"""Runs a model on photos of any size."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.pictures import Picture
from tomatoforge.segmentation import instances
from tomatoforge.segmentation.devices import autocast, memory_advice
from tomatoforge.segmentation.prediction import Prediction, class_map, resized
from tomatoforge.segmentation.prompts import Prompts, phrase_classes, plain
from tomatoforge.segmentation.sam3 import Sam3
from tomatoforge.segmentation.segmenter import Segmenter, enlarged
from tomatoforge.segmentation.settings import InferenceSettings
from tomatoforge.segmentation.windows import Mosaic, windows, winners

MOST_PIXELS = 26_000_000  # after scaling
_LEAST_SAM3_SCORE = 0.1


class Predictor:
    """`phrases` are looked for in place of the model's classes. One that is new gets the next free value."""

    def __init__(self, model: Segmenter, settings: InferenceSettings, phrases: Sequence[str] = ()) -> None:
        record = model.record
        self.model, self.settings = model, settings
        self.prompts = _chosen(record.prompts | settings.prompts, phrases)
        model.check_phrases(list(phrase_classes(self.prompts)))
        self.classes = tuple(dict.fromkeys((*record.classes, *self.prompts)))
        self.short_side = settings.short_side or record.short_side
        self.window = record.window // model.multiple * model.multiple
        self.batch = settings.batch or (4 if model.device.type == "cuda" else 1)

    def __call__(self, photo: Picture) -> Prediction:
        return self.predict([photo])[0]

    def predict(self, photos: Sequence[Picture]) -> list[Prediction]:
        """One prediction for each (H, W, 3) sRGB photo. Windows of one shape share batches."""
        advice = "lower `batch`, `window` or `short_side` with --set"
        with torch.no_grad(), autocast(self.model.device, self.settings.precision), memory_advice(advice):
            mosaics = self._mosaics([resized(photo, *self.working_size(photo)) for photo in photos])
            return [self._finish(photo, mosaic) for photo, mosaic in zip(photos, mosaics, strict=True)]

    def with_single_fruit(self, wanted: bool) -> "Predictor":
        twin = copy.copy(self)
        twin.settings = self.settings.model_copy(update={"single_fruit": wanted})
        return twin

    def resolved_settings(self) -> InferenceSettings:
        """The settings with the model's own values filled in."""
        own = {
            "short_side": self.short_side,
            "window": self.window,
            "prompts": self.prompts,
            "batch": self.batch,
        }
        return self.settings.model_copy(update=own | {"presence_gating": self.model.record.presence_gating})

    def working_size(self, photo: Picture, name: str = "the photo") -> tuple[int, int]:
        """The height and width at which the model sees the photo."""
        scale = 1 if isinstance(self.short_side, str) else self.short_side / min(photo.shape[:2])
        step = self.model.multiple
        height, width = (step * max(1, round(side * scale / step)) for side in photo.shape[:2])
        if height * width > MOST_PIXELS:
            raise TomatoforgeError(
                f"{name} would be {width}×{height} pixels after scaling, past the limit of "
                f"{MOST_PIXELS // 10**6} million; lower `short_side`"
            )
        return height, width

    def _mosaics(self, pictures: list[Picture]) -> list[Mosaic]:
        mosaics = [Mosaic(len(self.prompts), *picture.shape[:2]) for picture in pictures]
        by_shape = defaultdict(list)
        for picture, mosaic in zip(pictures, mosaics, strict=True):
            for window in windows(picture.shape[0], picture.shape[1], self.window, self.settings.overlap):
                tile = picture[window.rows, window.columns]
                by_shape[tile.shape[:2]].append((tile, window, mosaic))
        wants_fields = self.settings.single_fruit and self.model.record.separates_fruit
        for (height, width), jobs in by_shape.items():
            for start in range(0, len(jobs), self.batch):
                batch = jobs[start : start + self.batch]
                tiles = np.stack([tile for tile, _, _ in batch])
                if self.model.fixed_window:
                    padding = ((0, 0), (0, self.window - height), (0, self.window - width), (0, 0))
                    tiles = np.pad(tiles, padding, constant_values=128)
                maps = self.model(torch.from_numpy(tiles).to(self.model.device), list(self.prompts.values()))
                probabilities = maps.logits[..., :height, :width].sigmoid().cpu().numpy()
                fields = maps.fruit.cpu().numpy() if wants_fields else [None] * len(batch)
                for index, (_, window, mosaic) in enumerate(batch):
                    mosaic.add(window, probabilities[index], fields[index])
        return mosaics

    def _finish(self, photo: Picture, mosaic: Mosaic) -> Prediction:
        values = [self.classes.index(name) for name in self.prompts]
        semantic = class_map(mosaic.probabilities, values, photo.shape[0], photo.shape[1])
        found = Prediction(
            self.classes, tuple(self.prompts), mosaic.probabilities, semantic, mosaic.disagreement
        )
        if self.settings.single_fruit and "fruit" in self.prompts:
            return replace(found, fruit=instances.cut_out(self._fruit_map(photo, mosaic), photo))
        return found

    def _fruit_map(self, photo: Picture, mosaic: Mosaic) -> instances.FruitMap:
        if isinstance(self.model, Sam3):
            # One pass over the whole photo, stretched as SAM 3's own processor does, so no fruit is cut.
            image = torch.from_numpy(resized(photo, self.window, self.window)).to(self.model.device)
            logits, scores = self.model.find_instances(image, list(self.prompts["fruit"]), _LEAST_SAM3_SCORE)
            masks = [(enlarged(one[None, None], image[None]) > 0).cpu().numpy() for one in logits]
            stack = np.array(masks, bool).reshape(-1, self.window, self.window)
            return instances.fruit_from_masks(stack, scores.cpu().numpy())
        index = list(self.prompts).index("fruit")
        mask, probability = winners(mosaic.probabilities) == index + 1, mosaic.probabilities[index]
        if mosaic.fields is None:
            return instances.fruit_from_regions(mask, probability)
        return instances.fruit_from_votes(mask, probability, mosaic.fields, self.model.record.tells_ripeness)


def _chosen(prompts: Prompts, phrases: Sequence[str]) -> Prompts:
    if not phrases:
        return prompts
    class_of, chosen = phrase_classes(prompts), defaultdict(list)
    for phrase in dict.fromkeys(map(plain, phrases)):
        if not phrase:
            raise TomatoforgeError("a prompt is empty")
        chosen[class_of.get(phrase, phrase)].append(phrase)
    return {name: tuple(group) for name, group in chosen.items()}
