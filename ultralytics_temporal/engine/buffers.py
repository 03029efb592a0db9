"""The network's float input, in memory that is reused."""

from itertools import cycle
from operator import is_

import cv2
import numpy as np
import torch

from .stacker import Stacked

_WINDOWS_ON_TAPE = 4  # at least three, so that the start is free again by the time that the end is reached
_SLIDES_ON_TAPE = 1000  # before the window is written anew at the start


class InputBuffer:
    """Converts every frame of every window. With `ahead`, an input stays whole while the next is made."""

    def __init__(self, ahead: bool = False) -> None:
        self._ahead = ahead
        self._tensors = [torch.empty(0)] * (1 + ahead)
        self._turns = cycle(range(len(self._tensors)))

    @torch.inference_mode()  # which a thread does not inherit
    def fill(self, batch: list[Stacked]) -> torch.Tensor:
        turn, layout = next(self._turns), batch[0].layout
        if self._tensors[turn].shape != (shape := (len(batch), *batch[0].pixels.shape)):
            order = torch.channels_last if layout.channels_last else torch.contiguous_format
            self._tensors[turn] = torch.empty(shape, dtype=layout.dtype, device=layout.device, memory_format=order)
        tensor = self._tensors[turn]
        if self._ahead and tensor.is_cpu:
            for row, stacked in zip(tensor.numpy(), batch, strict=True):
                _scale(stacked.pixels, row)
            return tensor
        for row, stacked in zip(tensor, batch, strict=True):
            row.copy_(stacked.pixels)
        return tensor.div_(255)


class InputTape:
    """Planar frames one after another, on the CPU, of which a batch of one window is a slice.

    A window that has moved on by a frame shares the rest with the last one, so it converts as little as one frame does.
    An input stays whole while the next is made.
    """

    def __init__(self) -> None:
        self._tape = np.empty(0, np.float32)
        self._frames: list[torch.Tensor] = []  # those of the last window
        self._end = 0  # where that lies on the tape

    def fill(self, batch: list[Stacked]) -> torch.Tensor:
        frames = batch[0].frames
        count = len(frames)
        if self._tape.shape != (shape := (_WINDOWS_ON_TAPE * count, *frames[0].shape)):
            self._tape, self._frames, self._end = np.empty(shape, np.float32), [], 0
        slides = self._end < len(self._tape) and _has_slid(self._frames, frames)
        if not slides and self._end >= 2 * count:
            self._end = 0
        for frame in frames[-1:] if slides else frames:
            _scale(frame, self._tape[self._end])
            self._end += 1
        self._frames = frames
        return torch.from_numpy(self._tape[self._end - count : self._end]).flatten(0, 1)[None]


class InterleavedTape:
    """A batch of one window with its channels last, on the CPU. Each input overwrites the one before.

    Seen from one frame's channels further along the tape, each pixel has lost its oldest frame, and ends in the place
    of the next pixel's oldest. So a window that has moved on by a frame writes only its newest, there.
    """

    def __init__(self) -> None:
        self._tape = np.empty(0, np.float32)
        self._frames: list[torch.Tensor] = []  # those of the last window
        self._slides = 0

    def fill(self, batch: list[Stacked]) -> torch.Tensor:
        frames = batch[0].frames
        (depth, height, width), count = frames[0].shape, len(frames)
        size, channels = count * depth * height * width, count * depth
        if len(self._tape) != (length := size + depth * _SLIDES_ON_TAPE):
            self._tape = np.empty(length, np.float32)
        slides = self._slides < _SLIDES_ON_TAPE and _has_slid(self._frames, frames)
        self._frames, self._slides = frames, self._slides + 1 if slides else 0
        window = self._tape[depth * self._slides :][:size].reshape(height, width, channels)
        if slides:
            newest = np.empty((height, width, depth), np.float32)
            _scale(frames[-1].permute(1, 2, 0), newest)
            cv2.mixChannels([newest], [window], [n for c in range(depth) for n in (c, channels - depth + c)])
        else:
            _scale(batch[0].pixels.permute(1, 2, 0), window)
        return torch.from_numpy(window)[None].permute(0, 3, 1, 2)


type Input = InputBuffer | InputTape | InterleavedTape


def _has_slid(last: list[torch.Tensor], frames: list[torch.Tensor]) -> bool:
    """Whether `frames` are the very frames of the last window, moved on by one."""
    return len(last) == len(frames) > 1 and all(map(is_, last[1:], frames[:-1], strict=True))


def _scale(pixels: torch.Tensor, out: np.ndarray) -> None:
    """By NumPy: on the decoding thread PyTorch would start a second set of OpenMP threads, which slows the model's."""
    np.divide(pixels.numpy(), np.float32(255), out=out)
