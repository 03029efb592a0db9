"""The loader that stock's prediction loop reads: plain target frames, with their stacks kept beside them."""

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import groupby, islice

import numpy as np

from .stacker import Stacked

Batches = Generator[list[Stacked], None, None]


class StackLoader:
    """Yields batches as Ultralytics' loaders do. `current` holds the stacks of the batch last yielded."""

    def __init__(self, batches: Batches, size: int, mode: str = "image") -> None:
        self.bs, self.mode, self.fps, self.count = size, mode, 30.0, 0
        self.current: list[Stacked] = []
        self._batches = batches

    def __iter__(self) -> Iterator[tuple[list[str], list[np.ndarray], list[str]]]:
        for batch in self._batches:
            self.current = batch
            targets = [stacked.target for stacked in batch]
            self.mode, self.fps, self.count = targets[0].mode, targets[0].fps, self.count + 1
            yield [t.path for t in targets], [t.image for t in targets], [t.label for t in targets]

    def close(self) -> None:
        self._batches.close()


def batched(stacks: Iterable[Stacked], size: int) -> Batches:
    """Stock reads the mode and the frame rate once a batch, so those must agree within one, like the shape."""
    for _, alike in groupby(stacks, key=lambda stack: (stack.pixels.shape, stack.target.mode, stack.target.fps)):
        while batch := list(islice(alike, size)):
            yield batch


def batched_rounds(rounds: Batches) -> Batches:
    """Each round of a live source at once, or in one batch for each shape."""
    with closing(rounds):
        for stacks in rounds:
            yield from batched(sorted(stacks, key=lambda stack: stack.pixels.shape), len(stacks))


def read_ahead(batches: Batches) -> Batches:
    """Prepare the next batch on a thread while the model runs on this one."""
    with closing(batches), ThreadPoolExecutor(max_workers=1, thread_name_prefix="decode") as thread:
        upcoming = thread.submit(next, batches, None)
        while batch := upcoming.result():
            upcoming = thread.submit(next, batches, None)
            yield batch
