"""Stacks for prediction, from frames that arrive in order. Each frame is resized and sent to the device once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ..clips.history import History
from ..clips.likeness import ContinuityWatch
from ..clips.pixels import frame_channels, interleave
from ..window import Window


@dataclass(frozen=True)
class Target:
    """A frame that gets a result.

    Attributes:
        clip: The same for all frames of a clip.
        label: The start of its log line, from which stock also takes the frame number for saved files.
    """

    image: np.ndarray
    number: int
    path: str
    clip: str
    label: str = ""
    mode: str = "image"
    fps: float = 30


@dataclass(frozen=True)
class Stacked:
    """A target with its window as (height, width, channels) bytes on the model's device."""

    target: Target
    pixels: torch.Tensor


class Stacker:
    """One source's history. A new frame size starts another clip."""

    def __init__(self, window: Window, letterbox: Callable[[np.ndarray], np.ndarray], device: torch.device) -> None:
        self.window = window
        self.count = 0
        self._letterbox = letterbox
        self._device = device
        self._history: History[Any, Target] = History(window)
        self._sizes: tuple[Any, Any] | None = None
        self._watch = ContinuityWatch()

    def is_broken_by(self, image: np.ndarray) -> bool:
        """Whether, with this frame, too many in a row have looked unrelated."""
        return len(self.window) > 1 and self._watch.is_broken_by(image)

    def push(self, image: np.ndarray, target: Target | None) -> list[Stacked]:
        """Add a BGR frame, and return the stacks that it completes."""
        pixels = torch.from_numpy(frame_channels(self._letterbox(image), self.window)).to(self._device)
        ended = self.flush() if self._sizes not in (None, (image.shape, pixels.shape)) else []
        self._sizes = image.shape, pixels.shape
        self.count += 1
        return ended + _stacked(self._history.push(pixels, target))

    def skip(self) -> None:
        """Pass over a frame that no window holds."""
        self._history.push(None, None)

    def flush(self) -> list[Stacked]:
        """End the clip, and return the stacks that were waiting for later frames."""
        ended, self._history = self._history, History(self.window)
        return _stacked(ended.flush())


def _stacked(windows: list[tuple[Target, list[torch.Tensor]]]) -> list[Stacked]:
    return [Stacked(target, _joined(frames)) for target, frames in windows]


def _joined(frames: list[torch.Tensor]) -> torch.Tensor:
    if frames[0].device.type == "cpu":
        return torch.from_numpy(interleave([frame.numpy() for frame in frames]))
    return torch.cat(frames, dim=-1)
