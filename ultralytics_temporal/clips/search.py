"""Finding the video frame that a still was cut from, after it was resized, letterboxed or recompressed.

One pass over each video compares small sketches of all frames and stills. Only near misses are compared in detail.
"""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import batched
from pathlib import Path

import av
import cv2
import numpy as np

from .ahead import read_ahead
from .decode import open_video, to_image, upright_shape
from .images import read_image
from .likeness import SKETCH_SIDE, Sketches, sketch

_CHUNK = 64
_NEAR = 4.0  # root mean square between sketches, in grey levels
_RIVALS = 8  # of a chunk's frames, the most that are compared in detail with one still
_DETAIL_SIDE = 320
_VISIBLE = 16  # grey levels, after a slight blur: above what recompression leaves
_CLEAR_LEAD = 0.25
type Rect = tuple[float, float, float, float]  # left, top, width and height, in fractions of the still
WHOLE: Rect = (0, 0, 1, 1)


@dataclass
class Match:
    """The closest frame so far. `rival` is a visibly different frame that is about as close."""

    video: Path
    number: int
    content: Rect
    detail: np.ndarray
    error: float
    worst: float
    rival: str = ""

    @property
    def is_the_frame(self) -> bool:
        return self.worst <= _VISIBLE


class StillSearch:
    """Give it videos with `scan`; `matches` then holds the closest frame for each still that has a near one."""

    def __init__(self, stills: Sequence[Path]) -> None:
        self.matches: dict[Path, Match] = {}
        self._stills = stills
        self._grey = lru_cache(512)(lambda still: cv2.cvtColor(read_image(still), cv2.COLOR_BGR2GRAY))
        self._views = cache(self._views_at)
        self._detail = lru_cache(512)(lambda still, content: _detail(_cut(self._grey(still), content)))
        self._nearest: dict[Path, float] = {}

    def scan(self, video: Path) -> None:
        first = 0
        with closing(read_ahead(_chunks(video))) as chunks:
            for chunk, of_frames in chunks:
                height, width = upright_shape(chunk[0])
                views, of_stills = self._views(round(width / height, 3))
                self._compare(video, first, chunk, views, of_stills.distances(of_frames))
                first += len(chunk)

    def _compare(
        self,
        video: Path,
        first: int,
        chunk: list[av.VideoFrame],
        views: list[tuple[Path, Rect]],
        distances: np.ndarray,
    ) -> None:
        detail_of = cache(lambda position: _detail(cv2.cvtColor(to_image(chunk[position]), cv2.COLOR_BGR2GRAY)))
        for view in np.flatnonzero(distances.min(axis=1) < _NEAR):
            still, content = views[view]
            self._nearest[still] = nearest = min(self._nearest.get(still, _NEAR), distances[view].min())
            for position in np.argsort(distances[view])[:_RIVALS].tolist():
                if distances[view, position] <= 1.2 * nearest + 0.05:
                    self._offer(still, video, first + position, content, detail_of(position))

    def _offer(self, still: Path, video: Path, number: int, content: Rect, detail: np.ndarray) -> None:
        residual = _residual(self._detail(still, content), detail)
        new = Match(video, number, content, detail, float(np.square(residual).sum()), float(np.abs(residual).max()))
        old = self.matches.setdefault(still, new)
        if old is new:
            return
        best, other = (new, old) if new.error < old.error else (old, new)
        gap = _residual(best.detail, other.detail)
        if np.abs(gap).max() <= _VISIBLE:
            best.rival = best.rival or other.rival
        # A still cut from `best` lies further from `other` by all of the gap between the two. Halfway, by none of it.
        elif other.error - best.error < _CLEAR_LEAD * np.square(gap).sum():
            best.rival = f"frame {other.number} of {other.video}"
        self.matches[still] = best

    def _views_at(self, aspect: float) -> tuple[list[tuple[Path, Rect]], Sketches]:
        """Each still as stretched from a frame of this aspect and, if its borders are plain, as letterboxed."""
        views, sketches = [], []
        for still in self._stills:
            grey = self._grey(still)
            for content in dict.fromkeys((WHOLE, _letterboxed_content(grey, aspect))):
                views.append((still, content))
                sketches.append(sketch(_cut(grey, content)))
        return views, Sketches(sketches)


def _chunks(video: Path) -> Generator[tuple[list[av.VideoFrame], Sketches]]:
    with open_video(video) as container:
        frames = ((frame, sketch(to_image(frame, SKETCH_SIDE))) for frame in container.decode(video=0))
        for chunk in batched(frames, _CHUNK, strict=False):
            yield [frame for frame, _ in chunk], Sketches([small for _, small in chunk])


def _letterboxed_content(grey: np.ndarray, aspect: float) -> Rect:
    rows, columns = grey.shape
    width, height = min(columns, round(rows * aspect)), min(rows, round(columns / aspect))
    left, top = (columns - width) // 2, (rows - height) // 2
    border = grey[: max(top - 8, 0)] if top > left else grey[:, : max(left - 8, 0)]  # JPEG rings next to the picture
    plain = max(left, top) > 1 and (not border.size or border.std() < 3)
    return (left / columns, top / rows, width / columns, height / rows) if plain else WHOLE


def _cut(grey: np.ndarray, content: Rect) -> np.ndarray:
    left, top, width, height = (round(value) for value in np.multiply(content, grey.shape[::-1] * 2))
    return grey[top : top + height, left : left + width]


def _detail(grey: np.ndarray) -> np.ndarray:
    return cv2.resize(
        grey,
        (_DETAIL_SIDE, _DETAIL_SIDE),
        interpolation=cv2.INTER_AREA if min(grey.shape) >= _DETAIL_SIDE else cv2.INTER_LINEAR,
    )


def _residual(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The difference that neither a resampling filter nor a decoder's brightness explains."""
    difference = cv2.GaussianBlur(cv2.subtract(first, second, dtype=cv2.CV_32F), (5, 5), 1.0)
    return difference - cv2.mean(difference)[0]
