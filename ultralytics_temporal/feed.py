"""Frames pushed one at a time, with a history of their own."""

from collections.abc import Callable

import numpy as np
from ultralytics.engine.results import Results


class Feed:
    """One camera's clip. Get one from `YOLO.feed()`.

    Each result's `frame` is the number of its frame, counted from 0 since the feed was made or flushed.
    """

    def __init__(self, run: Callable[[np.ndarray | None], list[Results]], reset: Callable[[], None]) -> None:
        self._run = run
        self._reset = reset
        self._started = False

    def push(self, frame: np.ndarray) -> list[Results]:
        """Add the next BGR frame, and return the results that became ready: none while a look-ahead window fills."""
        if frame is None:
            raise TypeError("push() got None, as OpenCV gives at the end of a video. Call flush() there.")
        self._started = True
        return self._run(frame)

    def flush(self) -> list[Results]:
        """End the clip, and return the results that were waiting for later frames. The next push starts another."""
        results = self._run(None) if self._started else []
        self._started = False
        self._reset()
        return results
