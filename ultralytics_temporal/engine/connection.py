"""One connection to a camera or stream: its frames, and the rate at which they were filmed."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import cv2
import numpy as np
from ultralytics.data.loaders import get_best_youtube_url

SILENCE_SECONDS = 5.0  # without a frame for this long, a camera has lost its signal
_STAMPED_FRAMES = 6
_BACKLOG_FRAMES = 5  # those that queue up while a source is opened, and then come all at once
_TIMED_SECONDS = 1.0
_YOUTUBE = ("www.youtube.com", "youtube.com", "youtu.be")

type Numbered = tuple[int, np.ndarray]


class Connection:
    """Reads until the source ends, falls silent or `stop` is set.

    Attributes:
        count: The frames received so far.
        finite: The source is a recording, whose end is no loss of signal.
    """

    def __init__(self, source: str, stop: threading.Event) -> None:
        self._capture, self._stop = _open(source), stop
        self._held: deque[Numbered] = deque()
        self.count = 0
        is_file = "://" not in source and Path(source).is_file()
        self.finite = is_file or self._capture.get(cv2.CAP_PROP_FRAME_COUNT) > 0
        motion_jpeg = self._capture.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*"MJPG")
        # FFmpeg makes up 25 fps for Motion JPEG, and only some webcam drivers give timestamps.
        self._has_timestamps = self.finite or not (motion_jpeg or source.isdecimal())

    def measure_rate(self) -> float | None:
        """Frames a second. Call it before `frames`."""
        return self._rate_of_timestamps() if self._has_timestamps else self._rate_of_arrival()

    def frames(self) -> Iterator[Numbered]:
        while self._held:
            yield self._held.popleft()
        yield from self._received()

    def close(self) -> None:
        self._capture.release()

    def _received(self) -> Iterator[Numbered]:
        while not self._stop.is_set() and (image := self._capture.read()[1]) is not None:
            self.count += 1
            yield self.count - 1, image

    def _rate_of_timestamps(self) -> float | None:
        """By the median gap, since over RTSP the first frame's timestamp can lie after the second's."""
        milliseconds = []
        for frame in islice(self._received(), _STAMPED_FRAMES):
            self._held.append(frame)
            milliseconds.append(self._capture.get(cv2.CAP_PROP_POS_MSEC))
        gaps = [later - earlier for earlier, later in pairwise(milliseconds)]
        return 1000 / median(gaps) if gaps and median(gaps) > 0 else None

    def _rate_of_arrival(self) -> float | None:
        """The frames that are timed are let go, since a second of them from each camera would fill the memory."""
        arrivals = (time.monotonic() for _ in islice(self._received(), _BACKLOG_FRAMES, None))
        start = next(arrivals, 0.0)
        for gaps, arrival in enumerate(arrivals, 1):
            if arrival - start >= _TIMED_SECONDS:
                return float(f"{gaps / (arrival - start):.2g}")  # rounded, so that jitter does not change the window
        return None


def _open(source: str) -> cv2.VideoCapture:
    if source.isdecimal():
        return cv2.VideoCapture(int(source))
    if urlsplit(source).hostname in _YOUTUBE:
        source = get_best_youtube_url(source)
    limit = int(SILENCE_SECONDS * 1000)
    timeouts = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, limit, cv2.CAP_PROP_READ_TIMEOUT_MSEC, limit]
    return cv2.VideoCapture(source, cv2.CAP_FFMPEG, timeouts)
