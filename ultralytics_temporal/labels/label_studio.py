"""Label Studio's video rectangles, as JSON or JSON-MIN.

Key frames are in percent, and numbered from 1 at Label Studio's own frame rate, so they are placed by time. A box is
interpolated from a key frame that is `enabled` to the next one, or else held to the end of the video.
"""

import re
from collections import defaultdict
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from ..clips.clip import Clip
from ..clips.video import VideoClip
from ..errors import TemporalError
from .annotations import Annotations, LabelContext
from .track import Entry, polygon_row, turned_corners

_UPLOAD_PREFIX = re.compile(r"(?<=/)[0-9a-f]{8}-(?=[^/]*$)")
_ROUNDING_SECONDS = 0.002  # containers round timestamps to the millisecond


def read_label_studio(path: Path, document: Any) -> list[Entry]:
    entries = []
    for task in document if isinstance(document, list) else [document]:
        texts = [unquote(value) for value in task.get("data", task).values() if isinstance(value, str)]
        names = tuple(name for text in texts for name in (text, _UPLOAD_PREFIX.sub("", text)) if "." in text)
        if "annotations" in task:
            done = [annotation for annotation in task["annotations"] if not annotation.get("was_cancelled")]
            groups = [[result.get("value", {}) for result in annotation["result"]] for annotation in done]
        else:
            groups = [[item for value in task.values() if isinstance(value, list) for item in value]]
        for group in groups:  # several for one video are refused when they are matched to it
            if tracks := [value for value in group if isinstance(value, dict) and value.get("sequence")]:
                entries.append(Entry(path, names, partial(_read, path, tracks)))
    return entries


def _read(path: Path, tracks: list[dict[str, Any]], clip: Clip, context: LabelContext) -> Annotations:
    if not isinstance(clip, VideoClip):
        raise TemporalError(f"{path} places its labels by time, which images lack. Put the video beside it.")
    seconds = clip.seconds
    rows: dict[int, list[list[float]]] = defaultdict(list)
    for position, track in enumerate(tracks, 1):
        where = f"{path}, track {position}"
        labels = track.get("labels") or track.get("videorectanglelabels")
        if not labels and len(context.names) > 1:
            raise TemporalError(f"{where} has no label. Give it one in Label Studio.")
        class_id = context.class_id(labels[0], where) if labels else 0
        keys = {
            _frame_of(key, track, seconds, where, clip): key
            for key in sorted(track["sequence"], key=lambda k: k["frame"])
        }
        last = keys[max(keys)]
        for (start, key), (end, following) in pairwise([*keys.items(), (len(seconds), last)]):
            box, next_box = _pixels(key, clip), _pixels(following, clip)
            next_box[4] = box[4] + (next_box[4] - box[4] + 180) % 360 - 180  # turn the short way round
            span = (seconds[end] - seconds[start] if end < len(seconds) else 0) or np.inf
            for number in range(start, end if key.get("enabled", True) else start + 1):
                *ltwh, degrees = box + (next_box - box) * (seconds[number] - seconds[start]) / span
                rows[number].append(polygon_row(class_id, turned_corners(ltwh, degrees, ltwh[:2]), clip.shape, context))
    return Annotations.from_rows({number: rows[number] for number in range(min(rows), max(rows) + 1)})


def _frame_of(key: dict[str, Any], track: dict[str, Any], seconds: np.ndarray, where: str, clip: Clip) -> int:
    """The source frame on screen when Label Studio's frame begins. Its `time` is when that frame ends."""
    period = key["time"] / key["frame"] if key.get("time") else track["duration"] / track["framesCount"]
    start = (key["frame"] - 1) * period
    if not 0 <= start <= seconds[-1] + 2 * max(period, 1 / (clip.fps or 1)):
        raise TemporalError(
            f"{where}: key frame {key['frame']} is at {start:.2f} s, past the last frame of {clip.path.name} at "
            f"{seconds[-1]:.2f} s. Check that the video is whole and is the one that was labelled."
        )
    return int(np.searchsorted(seconds, start + _ROUNDING_SECONDS, side="right")) - 1


def _pixels(key: dict[str, Any], clip: Clip) -> np.ndarray:
    """Left, top, width, height and the clockwise turn about the top left corner. Sizes may be negative."""
    percent = np.array([key["x"], key["y"], key["width"], key["height"]], float)
    return np.append(percent / 100 * (clip.shape[::-1] * 2), float(key.get("rotation", 0)))
