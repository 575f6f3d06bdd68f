"""What happens at which step."""

import math
from dataclasses import dataclass

from tomatoforge.training.mixture import Mixture
from tomatoforge.training.settings import TrainingSettings

# When the encoder joins in, the head has converged once already.
_HEAD_RESTART = 0.5


@dataclass(frozen=True)
class Schedule:
    steps: int
    crops: int  # in the whole run, over all processes
    head_steps: int  # at the start, with the encoder frozen
    self_training_from: int
    checks: frozenset[int]  # counts of finished steps
    warm_up: float

    @classmethod
    def plan(
        cls, settings: TrainingSettings, mixture: Mixture, processes: int, is_new: bool, new_head: bool
    ) -> "Schedule":
        crops = settings.batch * settings.accumulation * processes
        steps = settings.steps or math.ceil(settings.epochs * mixture.frames / crops)
        self_training_from = int(steps * settings.self_training.start) if is_new else 0
        return cls(
            steps,
            steps * crops,
            math.ceil(steps * settings.head_only) if new_head else 0,
            self_training_from if mixture.unlabelled else steps,
            frozenset(math.ceil(steps * check / settings.checks) for check in range(1, settings.checks + 1)),
            settings.optimiser.warm_up,
        )

    def rate(self, step: int, role: str) -> float:
        """The share of the peak rate. Each phase warms up, then falls along a cosine."""
        start, end = (0, self.head_steps) if step < self.head_steps else (self.head_steps, self.steps)
        rising = min(1, (step - start + 1) / max(1, self.warm_up * (end - start)))
        falling = (1 + math.cos(math.pi * (step - start) / (end - start))) / 2
        return rising * falling * (_HEAD_RESTART if start and role == "head" else 1)
