"""What the pixels around a clip's labels show: repeated frames, camera motion, and whether the labels are on time."""

from collections import Counter
from dataclasses import dataclass, field
from statistics import median

import cv2
import numpy as np

from ..clips.likeness import sketch
from ..clips.pixels import fitted_shape, resize
from .labelled import LabelledClip

LAGS = (-2, -1, 0, 1, 2)
_APART = 2  # frames between those whose difference shows a mover; the next one may be a repeat
_REACH = max(LAGS) + _APART
_SIDE = 640
_CHANGED = 12  # grey levels
_CAMERA_EVERY = 25
_MIN_VOTES = 12


@dataclass
class Survey:
    """Attributes:
    lag_votes: For each lag, how many labels of fast objects fit the frame that much later better than any other.
    """

    seen: int = 0
    repeats: list[int] = field(default_factory=list)
    camera_shifts: list[float] = field(default_factory=list)
    lag_votes: Counter[int] = field(default_factory=Counter)
    sketches: dict[int, np.ndarray] = field(default_factory=dict)

    @property
    def camera_motion(self) -> float:
        """The median shift of the whole picture in a frame, as a share of its width."""
        return median(self.camera_shifts or [0])


type Surveyed = list[tuple[LabelledClip, Survey]]


def label_lag(votes: Counter[int]) -> int | None:
    """How many frames later than their number the labels belong. None if too few objects move fast enough to tell."""
    if votes.total() < _MIN_VOTES:
        return None
    lag, count = votes.most_common(1)[0]
    return lag if count > votes.total() / 2 and (lag == 0 or count > 3 * votes[0]) else None


def survey(labelled: LabelledClip) -> Survey:
    """Decode the labelled frames and their neighbours once, keeping only the last few."""
    clip, labels, found = labelled.clip, labelled.labels.frames, Survey()
    near = {number + offset for number in labels for offset in range(-_REACH, _REACH + 1)}
    numbers = [number for number in labelled.numbers if number in near]
    shape = min(fitted_shape(clip.shape, _SIDE), clip.shape)
    recent: dict[int, np.ndarray] = {}
    changes: dict[int, int] = {}
    for number, frame in zip(numbers, clip.read(numbers), strict=True):
        recent = {n: grey for n, grey in recent.items() if n >= number - 2 * _REACH}
        recent[number] = grey = cv2.cvtColor(resize(frame, shape), cv2.COLOR_BGR2GRAY)
        if len(labels.get(number, ())):
            found.sketches[number] = sketch(resize(grey, (192, 192)))
        if (previous := recent.get(number - 1)) is not None:
            changes[number] = cv2.countNonZero(cv2.subtract(cv2.absdiff(grey, previous), _CHANGED))
            if len(changes) % _CAMERA_EVERY == 1:
                found.camera_shifts.append(_camera_shift(previous, grey))
        if len(recent) == 2 * _REACH + 1:
            found.lag_votes.update(_votes(recent, labels, number - _REACH))
    found.seen = len(changes)
    found.repeats = [
        n for n, count in changes.items() if 8 * (count + 5) < min(changes.get(n - 1, 0), changes.get(n + 1, 0))
    ]
    return found


def _camera_shift(previous: np.ndarray, grey: np.ndarray) -> float:
    (dx, dy), response = cv2.phaseCorrelate(*(cv2.pyrDown(frame).astype(np.float32) for frame in (previous, grey)))
    return 2 * float(np.hypot(dx, dy)) / grey.shape[1] if response > 0.1 else 0.0


def _votes(frames: dict[int, np.ndarray], labels: dict[int, np.ndarray], number: int) -> list[int]:
    """For each fast object, the lag of the frame in which something that moves is at the centre of its box."""
    size = frames[number].shape[::-1]
    others = [labels[n][:, 1:3] * size for n in (number - 1, number + 1) if len(labels.get(n, ()))]
    votes = []
    for _, x, y, width, height in labels.get(number, ()) * np.array([1, *size, *size]) if number in labels else ():
        radius = max(round(min(width, height) / 8), 1)
        if any(np.hypot(*(centres - (x, y)).T).min() < 2 * radius for centres in others):
            continue
        patch = np.s_[max(int(y) - radius, 0) : int(y) + radius + 1, max(int(x) - radius, 0) : int(x) + radius + 1]
        patches = {n - number: frame[patch].astype(np.int16) for n, frame in frames.items()}
        stands_out = [
            np.minimum(*(np.abs(patches[lag] - patches[lag + way]) for way in (-_APART, _APART))).sum() for lag in LAGS
        ]
        second, best = np.sort(stands_out)[-2:]
        if best > 1.5 * second + 2 * _CHANGED:
            votes.append(LAGS[int(np.argmax(stands_out))])
    return votes
