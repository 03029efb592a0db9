"""The frames of one window on their way through augmentation."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

PADDING = 114  # the grey of Ultralytics' mosaics and letterboxes
type Rect = tuple[int, int, int, int]  # left, top, right, bottom


@dataclass(frozen=True)
class _Tile:
    """Frames, not yet read, whose top left corner lies at `x`, `y` of a stack and which show within `visible`."""

    read: Callable[[], Sequence[np.ndarray]]
    x: int
    y: int
    visible: Rect

    def moved(self, dx: int, dy: int) -> _Tile:
        left, top, right, bottom = self.visible
        return _Tile(self.read, self.x + dx, self.y + dy, (left + dx, top + dy, right + dx, bottom + dy))

    def within(self, rect: Rect) -> _Tile | None:
        left, top = max(self.visible[0], rect[0]), max(self.visible[1], rect[1])
        right, bottom = min(self.visible[2], rect[2]), min(self.visible[3], rect[3])
        return _Tile(self.read, self.x, self.y, (left, top, right, bottom)) if left < right and top < bottom else None

    def frames(self) -> list[np.ndarray]:
        left, top, right, bottom = self.visible
        return [frame[top - self.y : bottom - self.y, left - self.x : right - self.x] for frame in self.read()]


@dataclass(frozen=True)
class Stack:
    """BGR frames of one size that stand in for the image of a sample.

    Stock transforms draw their parameters and move their labels by `shape` alone. Cutting and pasting only note
    where pixels go, so those that a crop or a mosaic leaves out are never read. Frames stay separate 3-channel
    images, on which OpenCV is several times faster than on one wide array.
    """

    shape: tuple[int, int, int]
    count: int
    tiles: tuple[_Tile, ...] = ()

    @classmethod
    def lazy(cls, read: Callable[[], Sequence[np.ndarray]], count: int, shape: tuple[int, ...]) -> Self:
        height, width = shape[:2]
        return cls((height, width, 3), count, (_Tile(read, 0, 0, (0, 0, width, height)),))

    @classmethod
    def of(cls, frames: Iterable[np.ndarray]) -> Self:
        frames = list(frames)
        return cls.lazy(lambda: frames, len(frames), frames[0].shape)

    def cut(self, rect: Rect) -> Stack:
        """The part within `rect`."""
        left, top, right, bottom = rect
        tiles = filter(None, (tile.within(rect) for tile in self.tiles))
        return Stack((bottom - top, right - left, 3), self.count, tuple(tile.moved(-left, -top) for tile in tiles))

    def paste(self, other: Stack, x: int, y: int) -> Stack:
        """This stack with `other` laid over it at `x`, `y`."""
        return Stack(self.shape, self.count, (*self.tiles, *(tile.moved(x, y) for tile in other.tiles)))

    def map(self, transform: Callable[[np.ndarray], np.ndarray]) -> Stack:
        if self._is_one_tile:
            return Stack.of(map(transform, self.frames()))
        results = ((transform(canvas), canvas) for canvas in self._painted())
        return Stack.of(new.copy() if np.may_share_memory(new, canvas) else new for new, canvas in results)

    def frames(self) -> list[np.ndarray]:
        """The pixels, which may be shared and must not be written to."""
        return self.tiles[0].frames() if self._is_one_tile else [canvas.copy() for canvas in self._painted()]

    @property
    def _is_one_tile(self) -> bool:
        return len(self.tiles) == 1 and self.tiles[0].visible == (0, 0, self.shape[1], self.shape[0])

    def _painted(self) -> Iterator[np.ndarray]:
        """One canvas with each frame on it in turn, which stays in the processor's cache."""
        canvas = np.full(self.shape, PADDING, np.uint8)
        tiles = [(tile.visible, tile.frames()) for tile in self.tiles]
        for position in range(self.count):
            for (left, top, right, bottom), frames in tiles:
                canvas[top:bottom, left:right] = frames[position]
            yield canvas
