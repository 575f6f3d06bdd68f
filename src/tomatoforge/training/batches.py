"""Batches of crops, made in this process or by workers."""

import signal
from collections.abc import Iterable, Iterator

from torch import Tensor
from torch.utils.data import DataLoader, Dataset, default_collate

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.training.samples import Crops

Batch = dict[str, Tensor]


def load_batches(crops: Crops, numbers: Iterable[range], workers: int, pinned: bool) -> Iterator[Batch]:
    """A batch for each range of crop numbers."""
    loader = DataLoader(
        _Batches(crops),
        batch_size=None,
        sampler=numbers,
        num_workers=workers,
        multiprocessing_context="spawn" if workers else None,  # OpenCV's threads can hang a fork
        worker_init_fn=_leave_signals_to_the_trainer,
        pin_memory=pinned,
    )
    for batch in loader:
        if isinstance(batch, str):
            raise TomatoforgeError(batch)
        yield batch


class _Batches(Dataset):
    def __init__(self, crops: Crops) -> None:
        self.crops = crops

    def __getitem__(self, numbers: range) -> Batch | str:
        """A fault comes back as text, since torch adds a traceback to what a worker raises."""
        try:
            return default_collate([self.crops[number] for number in numbers])
        except (TomatoforgeError, OSError) as error:
            return str(error)


def _leave_signals_to_the_trainer(_: int) -> None:
    """Schedulers and terminals signal every process of a job, and the step must still be finished."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
