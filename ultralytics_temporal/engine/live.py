"""Cameras and network streams. Each is read at its own pace, so a slow model skips results and never frames."""

import re
import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import Path

from ultralytics.utils import LOGGER

from ..clips.clip import window_for
from ..errors import TemporalError
from ..files import read_lines
from ..window import Window
from .connection import SILENCE_SECONDS, Connection
from .stacker import Stacked, Stacker, Target

GIVE_UP_SECONDS = 30.0  # with every camera lost for this long, prediction ends
_RETRY_SECONDS = 0.5
_BUFFERED_RESULTS = 30  # as stock's `stream_buffer`


class StreamError(TemporalError, ConnectionError):
    """A camera or stream that gives no frames."""


def masked(source: str) -> str:
    """`source` with the password, and query values that may be one, hidden."""
    source = re.sub(r"(?<=://)([^:/@]*):.*@", r"\1:***@", source)
    return re.sub(r"(?i)([?&;_](?:\w*(?:pass|pwd|token|secret|key|auth|sig)\w*)=)[^&]*", r"\1***", source)


class LiveReader:
    """Turns live sources into rounds of stacks: at most one from each camera, its newest unless `buffer` is set."""

    def __init__(
        self,
        source: str,
        window: Window,
        new_stacker: Callable[[Window], Stacker],
        vid_stride: int,
        buffer: bool,
        fps: float | None,
    ) -> None:
        listed = source.lower().endswith(".streams")
        self.sources = [line for line in map(str.strip, read_lines(Path(source))) if line] if listed else [source]
        if not self.sources:
            raise TemporalError(f"{source} names no stream. Write one URL or camera number a line.")
        self._window, self._new_stacker = window, new_stacker
        self._vid_stride, self._buffer, self._fps = vid_stride, buffer, fps
        self._ready: list[deque[Stacked]] = [deque(maxlen=None if buffer else 1) for _ in self.sources]
        self._running = set(range(len(self.sources)))
        self._last_frame_time = time.monotonic()
        self._error: BaseException | None = None
        self._changed = threading.Condition()
        self._stop = threading.Event()

    def rounds(self) -> Generator[list[Stacked]]:
        threads = [threading.Thread(None, self._run, f"camera{i}", (i,), daemon=True) for i in range(len(self.sources))]
        try:
            for thread in threads:
                thread.start()
            while stacks := self._next_round():
                yield stacks
        finally:
            self._stop.set()
            for thread in threads:
                thread.join(SILENCE_SECONDS + 1)

    def _next_round(self) -> list[Stacked]:
        with self._changed:
            while not self._changed.wait_for(lambda: self._error or any(self._ready) or not self._running, 0.1):
                if time.monotonic() - self._last_frame_time > GIVE_UP_SECONDS:
                    names = ", ".join(masked(self.sources[camera]) for camera in sorted(self._running))
                    raise StreamError(f"No frame from {names} for {GIVE_UP_SECONDS:g} s. Check the camera and network.")
            if self._error:
                raise self._error
            self._changed.notify_all()
            return [ready.popleft() for ready in self._ready if ready]

    def _run(self, camera: int) -> None:
        try:
            self._follow(camera)
        except Exception as error:
            self._error = error
        finally:
            with self._changed:
                self._running.discard(camera)
                self._changed.notify_all()

    def _follow(self, camera: int) -> None:
        """Read one camera until it ends or is stopped. Each connection is a clip of its own."""
        source, count = self.sources[camera], 0
        while not self._stop.is_set():
            with closing(Connection(source, self._stop)) as connection:
                self._read_clip(camera, connection, count)
            read = connection.count
            if not read and not count:
                raise StreamError(f"Cannot read {masked(source)}. Check its address and login, and that it is running.")
            if read and connection.finite:
                return
            if read and not self._stop.is_set():
                LOGGER.warning(f"{masked(source)} lost its signal after frame {count + read - 1}. Reconnecting.")
            count += read
            self._stop.wait(_RETRY_SECONDS)

    def _read_clip(self, camera: int, connection: Connection, first: int) -> None:
        """Pass on the stacks of one connection, whose frames are numbered from `first`."""
        name, needs_rate = masked(self.sources[camera]), self._window.fps and len(self._window) > 1
        fps = self._fps or (connection.measure_rate() if needs_rate else None)
        stacker = self._new_stacker(window_for(self._window, fps, name))
        path = re.sub(r"\W+", "_", name)[:120]  # no dots either: stock names saved files by the stem
        for index, image in connection.frames():
            target = Target(image, first + index, path, f"{path} from {first}", mode="stream", fps=fps, camera=camera)
            self._offer(camera, stacker.push(image, None if (target.number + 1) % self._vid_stride else target))
        self._offer(camera, stacker.flush())

    def _offer(self, camera: int, stacks: list[Stacked]) -> None:
        with self._changed:
            while self._buffer and len(self._ready[camera]) >= _BUFFERED_RESULTS and not self._stop.is_set():
                self._changed.wait(0.1)
            if stacks:
                self._ready[camera].extend(stacks)
                self._last_frame_time = time.monotonic()
                self._changed.notify_all()
