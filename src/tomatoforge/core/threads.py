"""Streaming work through threads, which suits image codecs: they release the interpreter's lock."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_WORKERS = min(8, os.cpu_count() or 1)


def ordered_map(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, a few items ahead. `Executor.map` would pull all of `items` into memory at once."""
    with ThreadPoolExecutor(_WORKERS) as pool:
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(pool.submit(work, item))
            while running and (len(running) > _WORKERS or running[0].done()):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
