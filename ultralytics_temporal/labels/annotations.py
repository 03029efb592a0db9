"""The type that every label reader returns, and what the readers need to know to build it."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from ..errors import TemporalError, did_you_mean

DEFAULT_POINT_SHARE = 0.025  # of the long side: 32 pixels at 720p
TASKS = ("detect", "segment", "pose", "obb")
NO_BOXES = np.zeros((0, 5), np.float32)


@dataclass(frozen=True)
class LabelContext:
    """What the data YAML says about labels."""

    names: Mapping[int, str]
    first_frame: int | None = None
    point_size: float | None = None
    task: str = "detect"
    keypoint_shape: tuple[int, int] = (0, 0)
    single_cls: bool = False
    exported_names: tuple[str, ...] = ()  # the class order of the export being read, if it has its own
    unlabeled_is_background: bool = False

    def index_of(self, name: str) -> int | None:
        """The class of exactly this name, or else of this name in another letter case."""
        return self._indices.get(name, self._indices.get(name.casefold()))

    def class_id(self, text: str, where: str) -> int:
        """The index of a class that is given by name or by index."""
        index = self.index_of(text)
        if index is None and (whole := text.removesuffix(".0")).isdecimal() and int(whole) in self.names:
            index = int(whole)
        if index is not None or self.single_cls:
            return index or 0
        raise TemporalError(
            f"{where}: class '{text}' is not in the data YAML, whose names are {dict(self.names)}."
            f"{did_you_mean(text, self.names.values())} Correct the label, or add the class to 'names'."
        )

    def point_side(self, shape: tuple[int, int]) -> float:
        """The side in pixels of the box around a point."""
        return self.point_size or DEFAULT_POINT_SHARE * max(shape)

    @cached_property
    def _indices(self) -> dict[str, int]:
        folded = {name.casefold(): index for index, name in self.names.items()}
        return folded | {name: index for index, name in self.names.items()}


@dataclass
class Annotations:
    """The labels of one clip.

    Attributes:
        frames: For each labelled frame number, rows of class, centre x, centre y, width and height, in fractions
            of the frame. No rows means background. A frame that is absent is context only.
        outlines: For segments, oriented boxes and poses, each row's x, y of a polygon or x, y, seen of keypoints, flat.
        points: Whether the boxes were drawn around point labels.
    """

    frames: dict[int, np.ndarray] = field(default_factory=dict)
    outlines: dict[int, list[np.ndarray]] = field(default_factory=dict)
    points: bool = False

    @classmethod
    def from_rows(cls, rows: Mapping[int, Sequence[Sequence[float]]], points: bool = False) -> Self:
        """Sort the frames, drop repeated rows, and clip boxes (but not those around points) to the frame.

        Values after a row's first five are its outline.
        """
        annotations = cls(points=points)
        for number in sorted(rows):
            distinct = list(dict.fromkeys(map(tuple, rows[number])))
            boxes = np.asarray_chkfinite([row[:5] for row in distinct], float).reshape(-1, 5)
            boxes = boxes if points else _clipped(boxes)
            kept = np.flatnonzero((boxes[:, 3:] > 0).all(axis=1))
            annotations.frames[number] = boxes[kept].astype(np.float32)
            if any(len(row) > 5 for row in distinct):
                annotations.outlines[number] = [np.array(distinct[index][5:], np.float32) for index in kept]
        return annotations


def pixel_box(class_id: int, ltwh: Sequence[float], shape: tuple[int, int], where: str) -> list[float]:
    """A row of `Annotations.frames` from left, top, width and height in pixels."""
    left, top, width, height = ltwh
    if width < 0 or height < 0:
        raise TemporalError(f"{where}: the box has a negative size. Give left, top, width and height in pixels.")
    return [class_id, (left + width / 2) / shape[1], (top + height / 2) / shape[0], width / shape[1], height / shape[0]]


def point_box(class_id: int, x: float, y: float, shape: tuple[int, int], context: LabelContext) -> list[float]:
    """A row of `Annotations.frames` for the box around a point in pixels."""
    side = context.point_side(shape)
    return [class_id, x / shape[1], y / shape[0], side / shape[1], side / shape[0]]


def check_frame(written: int, first: int, numbers: Sequence[int], where: str, clip: Path) -> int:
    """The clip's own number for a frame as labels write it, who call the clip's first frame `first`."""
    number, last = written - first + numbers[0], numbers[-1] - numbers[0] + first
    if first <= written <= last and numbers[bisect_left(numbers, number)] == number:
        return number
    place = "past the last frame of" if written > last else "before the first frame of" if written < first else "not in"
    raise TemporalError(
        f"{where}: frame {written} is {place} {clip.name}, whose {len(numbers)} frames are numbered {first} to {last} "
        "here. Check that the clip is whole and is the one that was labelled. For a CSV or text files, first_frame in "
        "the data YAML gives the number of the first frame."
    )


def _clipped(boxes: np.ndarray) -> np.ndarray:
    low = (boxes[:, 1:3] - boxes[:, 3:] / 2).clip(0, 1)
    high = (boxes[:, 1:3] + boxes[:, 3:] / 2).clip(0, 1)
    return np.hstack([boxes[:, :1], (low + high) / 2, high - low])
