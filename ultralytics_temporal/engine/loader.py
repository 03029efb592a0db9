"""The loader that stock's prediction loop reads: plain target frames, with their stacks kept beside them."""

import itertools
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing

import numpy as np
import torch
from torch import nn

from ..clips.ahead import read_ahead
from ..clips.clip import ASSUMED_FPS
from .buffers import Input
from .conv_ahead import ConvAhead
from .stacker import Stacked, Target

type Batches = Generator[list[Stacked]]


class StackLoader:
    """Yields batches as Ultralytics' loaders do. `current`, `input` and `convolved` belong to the batch last yielded.

    With `ahead`, a thread prepares the next batch while the model runs on this one. It also runs `conv`, if given.
    """

    def __init__(
        self,
        batches: Batches,
        buffer: Input,
        size: int,
        mode: str = "image",
        ahead: bool = False,
        conv: nn.Conv2d | None = None,
    ) -> None:
        self.bs, self.mode, self.count = size, mode, 0
        self.fps: float | list[float] = ASSUMED_FPS  # for live sources, one for each frame of the batch
        self.frame_steps: list[int] = []
        self._latest: dict[int, Target] = {}  # by camera
        self.current: list[Stacked] = []
        self.input = torch.empty(0)
        self.convolved: ConvAhead | None = None
        inputs = _with_inputs(batches, buffer, conv)
        self._inputs = read_ahead(inputs) if ahead else inputs

    def __iter__(self) -> Iterator[tuple[list[str], list[np.ndarray], list[str]]]:
        for batch, tensor, convolved in self._inputs:
            self.current, self.input, self.convolved = batch, tensor, convolved
            targets = [stacked.target for stacked in batch]
            self.mode, self.count = targets[0].mode, self.count + 1
            rates = [target.playback_fps for target in targets]
            self.fps = rates if self.mode == "stream" else rates[0]
            self.frame_steps = [self._step_to(target) for target in targets]
            yield [t.path for t in targets], [t.image for t in targets], [t.label for t in targets]

    def close(self) -> None:
        self._inputs.close()

    def _step_to(self, target: Target) -> int:
        """The source frames since the clip's last result, which tell a tracker how much time has passed."""
        last, self._latest[target.camera] = self._latest.get(target.camera), target
        return max(target.number - last.number, 1) if last and last.clip == target.clip else 1


def batched(stacks: Iterable[Stacked], size: int) -> Batches:
    """Stock reads the mode and the frame rate once a batch, so those must agree within one, like the shape."""
    for _, alike in itertools.groupby(stacks, key=lambda stack: (_shape(stack), stack.target.mode, stack.target.fps)):
        yield from map(list, itertools.batched(alike, size, strict=False))


def batched_rounds(rounds: Batches) -> Batches:
    """Each round of a live source at once, or in one batch for each shape."""
    with closing(rounds):
        for stacks in rounds:
            yield from (list(alike) for _, alike in itertools.groupby(sorted(stacks, key=_shape), _shape))


def _shape(stack: Stacked) -> torch.Size:
    return stack.frames[0].shape


def _with_inputs(
    batches: Batches, buffer: Input, conv: nn.Conv2d | None
) -> Generator[tuple[list[Stacked], torch.Tensor, ConvAhead | None]]:
    with closing(batches):
        for batch in batches:
            tensor = buffer.fill(batch)
            yield batch, tensor, ConvAhead(conv, tensor) if conv else None
