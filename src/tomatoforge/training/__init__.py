"""One trainer, its methods, augmentation and weight blending. torch loads only when a model does."""

from tomatoforge.training.blending import blend, sweep
from tomatoforge.training.running import Training, recipe, train
from tomatoforge.training.settings import TRAINING_PRESETS, TrainingSettings

__all__ = ["TRAINING_PRESETS", "Training", "TrainingSettings", "blend", "recipe", "sweep", "train"]
