"""Stacks for prediction, from frames that arrive in order. Each frame is resized and sent to the device once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch

from ..clips.clip import ASSUMED_FPS
from ..clips.history import History
from ..clips.likeness import ContinuityWatch
from ..clips.pixels import frame_channels, interleave, planar
from ..window import Window


@dataclass(frozen=True)
class Target:
    """A frame that gets a result.

    Attributes:
        clip: The same for all frames of a clip.
        label: The start of its log line, from which stock also takes the frame number for saved files.
        camera: Its place in a list of live sources.
    """

    image: np.ndarray
    number: int
    path: str
    clip: str
    label: str = ""
    mode: str = "image"
    fps: float | None = None
    camera: int = 0

    @property
    def playback_fps(self) -> float:
        return self.fps or ASSUMED_FPS


@dataclass(frozen=True)
class InputLayout:
    """How a model wants its input."""

    letterbox: Callable[[np.ndarray], np.ndarray]
    device: torch.device
    channels_last: bool
    dtype: torch.dtype = torch.float


@dataclass(frozen=True)
class Stacked:
    """A target with the frames of its window, each as (channels, height, width) bytes on the model's device."""

    target: Target
    frames: list[torch.Tensor]
    layout: InputLayout

    @cached_property
    def pixels(self) -> torch.Tensor:
        """The frames joined. Stacks that a live source skips are never joined."""
        if self.layout.channels_last:
            joined = interleave([frame.permute(1, 2, 0).numpy() for frame in self.frames])
            return torch.from_numpy(joined).permute(2, 0, 1)
        if self.layout.device.type == "cpu":  # where PyTorch's threads are the model's alone
            return torch.from_numpy(np.concatenate([frame.numpy() for frame in self.frames]))
        return torch.cat(self.frames)


class Stacker:
    """One source's history. A new frame size starts another clip."""

    def __init__(self, window: Window, layout: InputLayout) -> None:
        self.window = window
        self.count = 0
        self._layout = layout
        self._history: History[Any, Target] = History(window)
        self._sizes: tuple[Any, Any] | None = None
        self._watch = ContinuityWatch()

    def is_broken_by(self, image: np.ndarray) -> bool:
        """Whether, with this frame, too many in a row have looked unrelated."""
        return len(self.window) > 1 and self._watch.is_broken_by(image)

    def push(self, image: np.ndarray, target: Target | None) -> list[Stacked]:
        """Add a BGR frame, and return the stacks that it completes."""
        fitted = self._layout.letterbox(image)
        if self._layout.channels_last:
            channels = frame_channels(fitted, self.window).transpose(2, 0, 1)
        else:
            channels = planar([fitted], self.window)
        pixels = torch.from_numpy(channels).to(self._layout.device)
        ended = self.flush() if self._sizes not in (None, (image.shape, pixels.shape)) else []
        self._sizes = image.shape, pixels.shape
        self.count += 1
        return ended + [Stacked(*window, self._layout) for window in self._history.push(pixels, target)]

    def skip(self) -> None:
        """Pass over a frame that no window holds."""
        self._history.push(None, None)

    def flush(self) -> list[Stacked]:
        """End the clip, and return the stacks that were waiting for later frames."""
        ended, self._history = self._history, History(self.window)
        return [Stacked(*window, self._layout) for window in ended.flush()]
