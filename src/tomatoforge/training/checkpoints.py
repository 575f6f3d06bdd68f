"""Checkpoints: what can change in a model, the optimiser's state and the run's progress."""

import pickle
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from torch import Tensor

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.files import atomic_path
from tomatoforge.segmentation.segmenter import Segmenter

CHECKPOINT_FILE = "checkpoint.pt"


@dataclass
class Progress:
    step: int = 0
    losses: list[float] = field(default_factory=list)  # of each step
    checks: list[tuple[int, dict[str, float]]] = field(default_factory=list)  # steps done, and IoU by class
    best_step: int | None = None
    photos_labelled: bool = False


def changing_state(model: Segmenter) -> dict[str, Tensor]:
    """A copy of everything but the pretrained network's frozen weights."""
    frozen = {n for n, p in model.named_parameters() if n.startswith("network.") and not p.requires_grad}
    return {
        name: value.to("cpu", copy=True) for name, value in model.state_dict().items() if name not in frozen
    }


def restore(model: Segmenter, state: dict[str, Tensor]) -> None:
    model.load_state_dict(model.state_dict() | state)


def save_checkpoint(
    path: Path,
    model: Segmenter,
    optimiser: torch.optim.Optimizer,
    progress: Progress,
    best: dict[str, Tensor],
) -> None:
    state = {
        "model": changing_state(model),
        "optimiser": optimiser.state_dict(),
        "progress": asdict(progress),
    }
    with atomic_path(path) as partial, partial.open("wb") as file:
        torch.save(state | {"best": best}, file)


def load_checkpoint(
    path: Path, model: Segmenter, optimiser: torch.optim.Optimizer
) -> tuple[Progress, dict[str, Tensor]]:
    """The progress, and the state that has scored best so far."""
    try:
        state = torch.load(path, "cpu", weights_only=True)
    except (RuntimeError, pickle.UnpicklingError, EOFError, OSError):
        raise TomatoforgeError(f"{path} is damaged; delete it to start the run again") from None
    restore(model, state["model"])
    optimiser.load_state_dict(state["optimiser"])
    return Progress(**state["progress"]), state["best"]


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """SIGTERM and Ctrl-C set the event, so that the step can end and be saved. A second one acts at once."""
    asked = threading.Event()
    in_main_thread = threading.current_thread() is threading.main_thread()
    usual = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT) if in_main_thread}

    def note(number: int, _: object) -> None:
        asked.set()
        signal.signal(number, usual[signal.Signals(number)])

    for number in usual:
        signal.signal(number, note)
    try:
        yield asked
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
