"""The loader that stock's prediction loop reads: plain target frames, with their stacks kept beside them."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import cycle, groupby, islice

import numpy as np
import torch

from ..clips.ahead import read_ahead
from .stacker import Stacked

Batches = Generator[list[Stacked], None, None]


class InputBuffer:
    """The network's input, in memory that is reused while its shape lasts."""

    def __init__(self) -> None:
        self._tensor = torch.empty(0)

    @torch.inference_mode()  # which a thread does not inherit
    def fill(self, batch: list[Stacked]) -> torch.Tensor:
        if self._tensor.shape != (shape := (len(batch), *batch[0].pixels.shape)):
            layout = batch[0].layout
            order = torch.channels_last if layout.channels_last else torch.contiguous_format
            self._tensor = torch.empty(shape, dtype=layout.dtype, device=layout.device, memory_format=order)
        for row, stacked in zip(self._tensor, batch, strict=True):
            row.copy_(stacked.pixels)
        return self._tensor.div_(255)


class StackLoader:
    """Yields batches as Ultralytics' loaders do. `current` and `input` belong to the batch last yielded.

    With `ahead`, a thread prepares the next batch, in a second buffer, while the model runs on this one.
    """

    def __init__(
        self, batches: Batches, buffer: InputBuffer, size: int, mode: str = "image", ahead: bool = False
    ) -> None:
        self.bs, self.mode, self.fps, self.count = size, mode, 30.0, 0
        self.current: list[Stacked] = []
        self.input = torch.empty(0)
        inputs = _with_inputs(batches, [buffer, InputBuffer()] if ahead else [buffer])
        self._inputs = read_ahead(inputs) if ahead else inputs

    def __iter__(self) -> Iterator[tuple[list[str], list[np.ndarray], list[str]]]:
        for batch, tensor in self._inputs:
            self.current, self.input = batch, tensor
            targets = [stacked.target for stacked in batch]
            self.mode, self.fps, self.count = targets[0].mode, targets[0].fps, self.count + 1
            yield [t.path for t in targets], [t.image for t in targets], [t.label for t in targets]

    def close(self) -> None:
        self._inputs.close()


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


def _with_inputs(
    batches: Batches, buffers: list[InputBuffer]
) -> Generator[tuple[list[Stacked], torch.Tensor], None, None]:
    with closing(batches):
        for batch, buffer in zip(batches, cycle(buffers)):
            yield batch, buffer.fill(batch)
