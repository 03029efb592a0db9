"""What videos and folders of numbered images have in common."""

import hashlib
import logging
import os
from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Generator, Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from math import gcd
from pathlib import Path

import numpy as np

from ..window import Window

LOGGER = logging.getLogger("ultralytics")
ASSUMED_FPS = 30.0  # as in stock, to play or track frames of no known rate


class Clip(ABC):
    """Consecutive frames of one size from one camera.

    Attributes:
        path: The video file, or the first image.
        numbers: The frame numbers, ascending: from 0 for a video, and those in the file names for images.
        shape: Height and width of an upright frame.
        fps: The frame rate, if known.
        version: Changes whenever the pixels may have.
    """

    path: Path
    numbers: Sequence[int]
    shape: tuple[int, int]
    fps: float | None
    version: str

    @cached_property
    def spacing(self) -> int:
        """How far apart the frame numbers are: above 1 for images that were extracted every few frames."""
        return spacing_of(self.numbers)

    def between(self, first: int, last: int) -> Sequence[int]:
        """The frame numbers from `first` to `last`, as far as the clip has them."""
        return self.numbers[bisect_left(self.numbers, first) : bisect_right(self.numbers, last)]

    def second_of(self, number: int) -> float | None:
        """When a frame is shown, from the first. None if the rate is unknown."""
        return (number - self.numbers[0]) / self.fps if self.fps else None

    @abstractmethod
    def read(self, numbers: Iterable[int]) -> Generator[np.ndarray]:
        """Yield the frames with these ascending, distinct numbers as upright BGR arrays."""

    @abstractmethod
    def frame_path(self, number: int) -> Path:
        """The name of a frame in plots and saved results."""


def spacing_of(numbers: Sequence[int]) -> int:
    return gcd(*(later - earlier for earlier, later in pairwise(numbers))) or 1


def version_of(files: Iterable[Path]) -> str:
    """A digest that follows edits to the files. `st_ctime` catches a replacement that kept the size and date."""
    digest = hashlib.sha256()
    for file in files:
        stat = file.stat()
        digest.update(os.fsencode(f"{file.name}/{stat.st_size}/{stat.st_mtime_ns}/{stat.st_ctime_ns}/"))
    return digest.hexdigest()[:16]


def window_for(window: Window, fps: float | None, clip: Path | str) -> Window:
    """`window` at the frame rate of a clip, with a log line if that changes it."""
    scaled = window.at_rate(fps)
    if scaled != window:
        LOGGER.info(
            f"{clip} runs at {fps:.3g} fps and the model at {window.fps:.3g}: "
            f"offsets {list(window.offsets)} become {list(scaled.offsets)}"
        )
    return scaled
