"""Telling consecutive frames from pictures that have nothing to do with one another."""

from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

SKETCH_SIDE = 48
_THUMBNAIL = 24
_SAMPLES_PER_CELL = 4
_VISIBLE_CHANGE = 12  # grey levels; below it two thumbnails differ by noise or small objects only
_MIN_CORRELATION = 0.3
_PATIENCE = 8  # a cut or a flash is over sooner


def thumbnail(frame: np.ndarray) -> np.ndarray:
    """The coarse layout of a BGR frame, less its mean brightness."""
    side = _THUMBNAIL * _SAMPLES_PER_CELL
    sampled = cv2.cvtColor(cv2.resize(frame, (side, side), interpolation=cv2.INTER_NEAREST), cv2.COLOR_BGR2GRAY)
    cells = cv2.resize(sampled, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA).astype(np.float32).ravel()
    return cells - cells.mean()


def unrelated(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two thumbnails show different scenes."""
    scale = np.linalg.norm(first) * np.linalg.norm(second)
    return _change(first, second) > _VISIBLE_CHANGE and bool(first @ second <= _MIN_CORRELATION * scale)


def _change(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.abs(first - second).mean())


class ContinuityWatch:
    """Notices when frames keep failing to follow one another: separate photos, or cameras taking turns."""

    def __init__(self) -> None:
        self._recent: deque[np.ndarray] = deque(maxlen=16)
        self._shape: tuple[int, ...] = ()
        self._breaks = 0

    def is_broken_by(self, frame: np.ndarray) -> bool:
        current = thumbnail(frame)
        if self._recent:
            self._breaks = self._breaks + 1 if frame.shape != self._shape or self._jumps_to(current) else 0
        self._recent.append(current)
        self._shape = frame.shape
        return self._breaks >= _PATIENCE

    def _jumps_to(self, current: np.ndarray) -> bool:
        change = _change(current, self._recent[-1])
        if change <= _VISIBLE_CHANGE / 2:
            return False
        # Cameras on similar scenes correlate, but each frame is far closer to that camera's previous one.
        takes_turns = any(_change(current, earlier) < change / 4 for earlier in self._recent)
        return takes_turns or unrelated(current, self._recent[-1])


def sketch(image: np.ndarray) -> np.ndarray:
    """A BGR or grey picture as a short vector, fine enough to tell one moment of a fixed camera from another."""
    small = cv2.resize(image, (SKETCH_SIDE, SKETCH_SIDE), interpolation=cv2.INTER_AREA)
    return (cv2.cvtColor(small, cv2.COLOR_BGR2GRAY) if small.ndim == 3 else small).ravel()


class Sketches:
    """Sketches, made ready once to be compared with many others."""

    def __init__(self, sketches: Sequence[np.ndarray]) -> None:
        self._rows = np.array(sketches, np.float32)
        self._rows -= self._rows.mean(axis=1, keepdims=True)
        self._squares = np.einsum("ij,ij->i", self._rows, self._rows)

    def distances(self, others: Sketches) -> np.ndarray:
        """The root mean square difference, but for brightness, with a row for each of these."""
        squares = self._squares[:, None] + others._squares - 2 * (self._rows @ others._rows.T)
        return np.sqrt(squares.clip(0) / self._rows.shape[1])
