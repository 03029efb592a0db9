"""What the readers of labelling tools' documents share. One document may hold the labels of several clips."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from ..clips.clip import Clip
from ..clips.decode import is_video
from .annotations import Annotations, LabelContext


@dataclass(frozen=True, eq=False)
class Entry:
    """The labels of one clip within a document.

    Attributes:
        names: What the document calls the clip's video, if it says.
        image: The path of one of the clip's images, as the document gives it.
    """

    file: Path
    names: tuple[str, ...]
    read: Callable[[Clip, LabelContext], Annotations]
    image: str = ""

    @property
    def video_stems(self) -> set[str]:
        """The stems that the video may have. Its extension does not count, since videos get converted."""
        paths = [PurePosixPath(name.replace("\\", "/").casefold()) for name in self.names]
        return {path.stem if is_video(Path(path.name)) else path.name for path in paths}


def turned_corners(ltwh: Sequence[float], degrees: float, pivot: Sequence[float]) -> np.ndarray:
    """The corners of a box in pixels, turned clockwise about `pivot`."""
    left, top, width, height = ltwh
    corners = np.array([(left, top), (left + width, top), (left + width, top + height), (left, top + height)])
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return (corners - pivot) @ np.array([[cos, sin], [-sin, cos]]) + pivot


def polygon_row(class_id: int, polygon: np.ndarray, shape: Sequence[float], context: LabelContext) -> list[float]:
    """A row for `Annotations.from_rows` from points in pixels: their bounding box, and the outline if it is needed."""
    points = polygon / (shape[1], shape[0])
    low, high = points.min(axis=0), points.max(axis=0)
    outline = points.ravel() if context.task in ("segment", "obb") else ()
    return [class_id, *(low + high) / 2, *(high - low), *outline]
