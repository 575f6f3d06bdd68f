"""A model made ready for a recipe and its data."""

from pathlib import Path

import torch

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.seeds import derive_seed
from tomatoforge.core.settings import suggestion
from tomatoforge.segmentation import ModelSource
from tomatoforge.segmentation.pretrained import PretrainedSegmenter
from tomatoforge.segmentation.prompts import Prompts, default_prompts
from tomatoforge.segmentation.segmenter import Segmenter
from tomatoforge.training.mixture import Mixture
from tomatoforge.training.settings import TrainingSettings


def prepare_model(source: ModelSource, settings: TrainingSettings, mixture: Mixture) -> Segmenter:
    """The parameters that are to learn require gradients, and the record describes the run."""
    is_new = source.folder is None
    classes = mixture.classes(() if is_new else source.record.classes)
    prompts = _prompts({} if is_new else source.record.prompts, classes, settings, mixture)
    changes: dict[str, object] = {"presence_gating": False, "scores": {}}
    if is_new:
        changes |= {"classes": classes, "prompts": prompts, "negatives": settings.negatives}
        changes |= {"architecture": settings.architecture}
        if settings.base:
            changes["base"] = _base(source, settings.base)
    elif settings.base or settings.architecture:
        raise TomatoforgeError(
            f"base and architecture are for a new model, and {source.name} is trained already"
        )
    if settings.short_side:
        changes["short_side"] = settings.short_side
    if (
        settings.crop and source.record.family != "compact"
    ):  # they work best, or only, at the size they learnt
        changes["window"] = settings.crop
    torch.manual_seed(derive_seed(settings.seed, "weights"))
    model = source.build(**changes)
    model.learn_phrases(classes, prompts, settings.negatives)
    model.check_phrases([phrase for group in prompts.values() for phrase in group])
    if isinstance(model, PretrainedSegmenter):
        if settings.method == "lora":
            model.tune_with_lora(settings.lora.rank, settings.lora.alpha, settings.lora.blocks)
        else:
            model.tune_fully()
    elif settings.method == "lora":
        raise TomatoforgeError(f"{source.record.family} starts from scratch, so its method must be full")
    for name, parameter in model.named_parameters():
        if not peak_rate(model, name, settings):
            parameter.requires_grad_(False)
    if not any(parameter.requires_grad for parameter in model.parameters()):
        raise TomatoforgeError("optimiser: every rate that this model uses is 0")
    if settings.gradient_checkpointing:
        model.checkpoint_gradients()
    record, fields = model.record, model.gives_fruit_fields
    model.record = record.but(
        separates_fruit=record.separates_fruit
        or bool(fields and settings.loss.single_fruit and mixture.with_single_fruit()),
        tells_ripeness=record.tells_ripeness
        or bool(fields and settings.loss.ripeness and mixture.has_ripeness()),
        data=tuple(dict.fromkeys((*record.data, *mixture.used()))),
        training=settings.model_dump(mode="json", exclude={"model", "base", "architecture"}),
    )
    return model


def peak_rate(model: Segmenter, parameter: str, settings: TrainingSettings) -> float:
    return getattr(settings.optimiser, f"{model.role(parameter)}_rate")


def crop_side(model: Segmenter, settings: TrainingSettings) -> int:
    side = settings.crop or min(model.record.window, model.record.short_side)
    if model.fixed_window:
        side = model.record.window
    if side % model.multiple:
        raise TomatoforgeError(
            f"crop: {model.record.family} needs a multiple of {model.multiple}, not {side}"
        )
    return side


def _base(source: ModelSource, base: str) -> str:
    if source.record.base is None:
        raise TomatoforgeError(f"base: {source.name} starts from scratch")
    return str(Path(base).resolve()) if Path(base).is_dir() else base


def _prompts(
    known: Prompts, classes: tuple[str, ...], settings: TrainingSettings, mixture: Mixture
) -> Prompts:
    """Only for classes that the model has learnt or is about to; it must not answer for any other."""
    usual = default_prompts(classes)
    prompts = {name: known.get(name, usual[name]) for name in usual if name in known or mixture.labels(name)}
    for name in settings.prompts:
        if name not in prompts:
            raise TomatoforgeError(f"prompts: the data labels no '{name}'{suggestion(name, list(prompts))}")
    prompts |= settings.prompts
    phrases = [phrase for group in (*prompts.values(), settings.negatives) for phrase in set(group)]
    for phrase in phrases:
        if phrases.count(phrase) > 1:
            raise TomatoforgeError(f"prompts: '{phrase}' is given for two classes, or as a negative too")
    return prompts
