"""Windows over frames that arrive one at a time."""

from collections import deque

from ..window import Window


class History[Pixels, Target]:
    """Keeps as much of one clip as its window spans, and hands out each window once its last frame has come."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self._frames: deque[Pixels] = deque(maxlen=window.lookback + window.lookahead + 1)
        self._waiting: deque[tuple[int, Target]] = deque()
        self._last = -1

    def push(self, pixels: Pixels, target: Target | None) -> list[tuple[Target, list[Pixels]]]:
        """Add the next frame. `target` comes back with that frame's window; with None the frame is context only."""
        self._last += 1
        self._frames.append(pixels)
        if target is not None:
            self._waiting.append((self._last, target))
        return self._windows_up_to(self._last - self._window.lookahead)

    def flush(self) -> list[tuple[Target, list[Pixels]]]:
        """End the clip, and return the windows that were waiting for later frames."""
        return self._windows_up_to(self._last)

    def _windows_up_to(self, last_ready: int) -> list[tuple[Target, list[Pixels]]]:
        ready = []
        while self._waiting and self._waiting[0][0] <= last_ready:
            number, target = self._waiting.popleft()
            numbers = self._window.frame_numbers(number, 0, self._last)
            ready.append((target, [self._frames[frame - self._last - 1] for frame in numbers]))
        return ready
