"""The one training loop, on accelerate."""

import math
import os
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, nullcontext
from pathlib import Path

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.progress import progress
from tomatoforge.core.seeds import derive_seed, stream
from tomatoforge.core.threads import ordered_map
from tomatoforge.datasets import Dataset
from tomatoforge.evaluation.data import Subset, title
from tomatoforge.evaluation.scoring import plain_scores, pooled_counts
from tomatoforge.segmentation import InferenceSettings
from tomatoforge.segmentation.compact import Compact
from tomatoforge.segmentation.devices import autocast, memory_advice
from tomatoforge.segmentation.predictor import Predictor
from tomatoforge.segmentation.segmenter import Segmenter
from tomatoforge.training import checkpoints
from tomatoforge.training.batches import Batch, load_batches
from tomatoforge.training.checkpoints import CHECKPOINT_FILE, Progress
from tomatoforge.training.losses import NOTHING, losses
from tomatoforge.training.mixture import Mixture
from tomatoforge.training.preparation import crop_side, peak_rate
from tomatoforge.training.reduction import Reduced
from tomatoforge.training.samples import Crops
from tomatoforge.training.schedule import Schedule
from tomatoforge.training.self_training import ModelLabelled, label_photo
from tomatoforge.training.settings import TrainingSettings

WORKING_FOLDER = ".working"  # copies and labels of photos, needed only until the run ends
_MEMORY_ADVICE = (
    "lower `batch` and raise `accumulation` to match, set `gradient_checkpointing=true`, or lower `crop`"
)


def start_accelerator() -> Accelerator:
    # Precision is set by `autocast`, since accelerate's own cannot change within one process.
    # The encoder gets no gradient while the head learns alone.
    handler = DistributedDataParallelKwargs(find_unused_parameters=True)
    return Accelerator(cpu=not torch.cuda.is_available(), mixed_precision="no", kwargs_handlers=[handler])


class Trainer:
    """All randomness comes from the seed and the step, so a checkpoint needs no generator's state."""

    def __init__(
        self,
        accelerator: Accelerator,
        model: Segmenter,
        is_new: bool,
        mixture: Mixture,
        settings: TrainingSettings,
        folder: Path,
    ) -> None:
        self.accelerator, self.mixture, self.settings, self.folder = accelerator, mixture, settings, folder
        self.model, self.side = model, crop_side(model, settings)
        if model.record.family == "deeplabv3plus" and settings.batch < 2:
            raise TomatoforgeError("batch: DeepLabV3+ needs at least 2, for its batch normalisation")
        new_head = is_new and isinstance(model, Compact)
        self.schedule = Schedule.plan(settings, mixture, accelerator.num_processes, is_new, new_head)
        self.shared = accelerator.prepare_model(model)
        self.optimiser = self._optimiser()
        self.progress = Progress()
        self.best: dict[str, Tensor] = {}

    def run(self) -> Progress:
        """Train to the end, and leave the chosen weights in the model."""
        if (self.folder / CHECKPOINT_FILE).is_file():
            self.progress, self.best = checkpoints.load_checkpoint(
                self.folder / CHECKPOINT_FILE, self.model, self.optimiser
            )
        datasets = [self._prepared(place) for place in range(len(self.mixture.labelled))]
        with ExitStack() as stack:
            stack.enter_context(memory_advice(_MEMORY_ADVICE))
            stop, board, saved_at = stack.enter_context(checkpoints.stop_requests()), None, time.monotonic()
            if self.accelerator.is_main_process:
                logs = SummaryWriter(str(self.folder / "tensorboard"), purge_step=self.progress.step + 1)
                board = stack.enter_context(logs)
                advance = stack.enter_context(progress("Training", self.schedule.steps, self.progress.step))
            for batches in stack.enter_context(closing(self._batches(datasets))):
                logged = self._step(batches)
                if self.progress.step in self.schedule.checks:
                    logged |= {f"iou/{name}": value for name, value in self._check().items()}
                if board:
                    advance(1)
                    for name, value in logged.items():
                        board.add_scalar(name, value, self.progress.step)
                stopping = bool(self._total(torch.tensor(float(stop.is_set()))))
                if stopping or time.monotonic() - saved_at >= 60 * self.settings.save_minutes:
                    self._save()
                    saved_at = time.monotonic()
                if stopping:
                    self.accelerator.wait_for_everyone()
                    raise TomatoforgeError(
                        f"stopped and saved after step {self.progress.step}; run the same command to resume"
                    )
        if self.best:
            checkpoints.restore(self.model, self.best)
        if self.mixture.checked and self.progress.checks:
            scores = dict(self.progress.checks)[self.progress.best_step or self.schedule.steps]
            name = f"{title(self.mixture.checked)}, {len(self.mixture.checked)} frames"
            self.model.record = self.model.record.but(scores={name: scores})
        return self.progress

    def _optimiser(self) -> torch.optim.Optimizer:
        groups: dict[tuple[str, bool], dict] = {}
        for name, parameter in self.model.named_parameters():
            if parameter.requires_grad:
                role, decays = self.model.role(name), parameter.ndim > 1
                group: dict = {"params": [], "role": role, "peak": peak_rate(self.model, name, self.settings)}
                group["weight_decay"] = self.settings.optimiser.weight_decay * decays
                groups.setdefault((role, decays), group)["params"].append(parameter)
        return torch.optim.AdamW(list(groups.values()), fused=True)

    def _prepared(self, place: int) -> Dataset:
        """Photos that the run takes more than once are read first, so a damaged one shows before any work."""
        dataset, settings, shares = self.mixture.labelled[place], self.settings, self.mixture.shares
        if dataset.synthetic or self.schedule.crops * shares[place] / sum(shares) <= len(dataset):
            return dataset
        largest = math.ceil(self.model.record.short_side * settings.augmentation.zoom[1])
        reduced = Reduced(dataset, self.folder / WORKING_FOLDER / str(place), max(largest, self.side))
        with progress(f"Reading {dataset.name}", len(own := self._own(len(dataset)))) as advance:
            for _ in ordered_map(reduced.prepare, own):
                advance(1)
        self.accelerator.wait_for_everyone()
        return reduced

    def _batches(self, datasets: list[Dataset]) -> Generator[list[Batch], None, None]:
        """This process's batches, a step's worth at a time."""
        shares, labelled = list(self.mixture.shares), self.folder / WORKING_FOLDER / "model-labelled"
        yield from self._load(datasets, shares, self.schedule.self_training_from)
        if self.mixture.unlabelled:
            if not self.progress.photos_labelled:
                predictor, photos = self._predictor(), self.mixture.unlabelled
                for index in self._own(len(photos)):
                    confidence = self.settings.self_training.confidence
                    label_photo(predictor, photos, index, labelled, confidence)
                self.accelerator.wait_for_everyone()
                self.progress.photos_labelled = True
                self._save()
            own = self.settings.self_training.share
            shares = [*(share / sum(shares) * (1 - own) for share in shares), own]
            datasets.append(ModelLabelled(labelled, self.model.record))
            yield from self._load(datasets, shares, self.schedule.steps)

    def _load(self, datasets: list[Dataset], shares: list[float], until: int) -> Iterator[list[Batch]]:
        settings, steps = self.settings, range(self.progress.step, until)
        on_gpu, processes = self.accelerator.device.type == "cuda", self.accelerator.num_processes
        passes = range(steps.start * settings.accumulation, until * settings.accumulation)
        starts = ((each * processes + self.accelerator.process_index) * settings.batch for each in passes)
        spare = min(8, max(1, (os.cpu_count() or 1) // processes - 1)) if on_gpu else 0
        workers = spare if settings.workers == "auto" else settings.workers
        crops = Crops(datasets, shares, self.model.record, self.side, self.model.gives_fruit_fields, settings)
        batches = load_batches(crops, (range(n, n + settings.batch) for n in starts), workers, on_gpu)
        try:
            for _ in steps:
                yield [next(batches) for _ in range(settings.accumulation)]
        except TomatoforgeError as error:
            if not self.progress.step:
                raise
            self._save()
            raise TomatoforgeError(
                f"{error}; step {self.progress.step} is saved, so restore the file and run the same command"
            ) from None

    def _step(self, batches: list[Batch]) -> dict[str, float]:
        step, device, model = self.progress.step, self.accelerator.device, self.model
        if not model.training:
            model.train()
        if isinstance(model, Compact):
            model.encoder_frozen = step < self.schedule.head_steps
        groups, values = self._phrases(step)
        totals: dict[str, Tensor] = {}
        for place, batch in enumerate(batches, 1):
            torch.manual_seed(derive_seed(self.settings.seed, step, place, self.accelerator.process_index))
            batch = {name: tensor.to(device, non_blocking=True) for name, tensor in batch.items()}
            with nullcontext() if place == len(batches) else self.accelerator.no_sync(self.shared):
                with autocast(device, self.settings.precision):
                    maps = self.shared(batch["image"], groups)
                parts = losses(maps, batch, values, self.settings.loss)
                (torch.stack(list(parts.values())).sum() / len(batches)).backward()
            totals = {name: totals.get(name, 0) + part.detach() for name, part in parts.items()}
        learning = [parameter for group in self.optimiser.param_groups for parameter in group["params"]]
        norm = torch.nn.utils.clip_grad_norm_(learning, self.settings.optimiser.clip)
        means = (
            self._total(torch.stack(list(totals.values()))) / len(batches) / self.accelerator.num_processes
        )
        if not math.isfinite(float(means.sum()) + float(norm)):
            kept = (
                "the last good checkpoint is kept"
                if (self.folder / CHECKPOINT_FILE).is_file()
                else "none was saved"
            )
            raise TomatoforgeError(
                f"the loss is not a number at step {step + 1}, and {kept}; in a new folder, lower the "
                "optimiser's rates or set precision=fp32"
            )
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak"] * self.schedule.rate(step, group["role"])
        self.optimiser.step()
        self.optimiser.zero_grad()
        if isinstance(model, Compact) and model.encoder_frozen:
            model.keep_anchor()
        self.progress.step += 1
        self.progress.losses.append(round(float(means.sum()), 5))
        logged = {f"loss/{name}": mean for name, mean in zip(totals, means.tolist(), strict=True)}
        logged |= {f"rate/{group['role']}": group["lr"] for group in self.optimiser.param_groups}
        return logged | {"loss/total": self.progress.losses[-1], "gradient norm": float(norm)}

    def _phrases(self, step: int) -> tuple[list[list[str]], list[int]]:
        """One phrase for each class and one negative, with the class values that they should find."""
        record, rng = self.model.record, stream(self.settings.seed, "phrases", step)
        choices = {record.classes.index(name): group for name, group in record.prompts.items()}
        if record.negatives:
            choices[NOTHING] = record.negatives
        return [[group[rng.integers(len(group))]] for group in choices.values()], list(choices)

    def _check(self) -> dict[str, float]:
        if not (dataset := self.mixture.checked):
            return {}
        counts = pooled_counts(self._predictor(), Subset(dataset, self._own(len(dataset))))
        scores = plain_scores(self._total(torch.from_numpy(counts)).cpu().numpy(), dataset)
        earlier = [each.get("mFG", 0) for _, each in self.progress.checks]
        self.progress.checks.append((self.progress.step, scores))
        if self.mixture.chooses and scores.get("mFG", 0) >= max(earlier, default=0):
            self.progress.best_step, self.best = self.progress.step, checkpoints.changing_state(self.model)
        return scores

    def _predictor(self) -> Predictor:
        return Predictor(
            self.model.eval(), InferenceSettings(precision=self.settings.precision, single_fruit=False)
        )

    def _own(self, count: int) -> range:
        """This process's share of `count` items."""
        return range(self.accelerator.process_index, count, self.accelerator.num_processes)

    def _total(self, value: Tensor) -> Tensor:
        return self.accelerator.reduce(value.to(self.accelerator.device), "sum")

    def _save(self) -> None:
        if self.accelerator.is_main_process:
            path = self.folder / CHECKPOINT_FILE
            checkpoints.save_checkpoint(path, self.model, self.optimiser, self.progress, self.best)
