"""A clip's frames for someone who steps back and forth: quick either way, in bounded memory."""

from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from ..clips.clip import Clip

_HELD_BYTES = 500 * 10**6
_HELD_FRAMES = (32, 256)  # at least, and at most
_NEAR = 16  # decoding through this many frames is quicker than a seek


class Scrubber:
    """Keeps the frames around the last ones asked for, by their position in the clip. For one thread at a time.

    Going forward continues one open decoder. Going back would need a seek for every frame, so a thread decodes the
    stretch that lies before those held.
    """

    def __init__(self, clip: Clip) -> None:
        self.clip = clip
        self._capacity = int(np.clip(_HELD_BYTES // (3 * clip.shape[0] * clip.shape[1]), *_HELD_FRAMES))
        self._held: dict[int, np.ndarray] = {}
        self._decoder: Generator[np.ndarray] | None = None
        self._next = 0  # what the decoder gives next
        self._last_asked = 0
        self._thread = ThreadPoolExecutor(1, "read-behind")
        self._behind: tuple[range, Future[list[np.ndarray]]] | None = None

    def read(self, positions: Sequence[int]) -> list[np.ndarray]:
        first = min(positions)
        self._collect_behind(set(positions) - self._held.keys())
        for position in sorted(positions):
            if position not in self._held:
                self._decode_up_to(position)
        frames = [self._held[position] for position in positions]
        for position in sorted(self._held, key=lambda held: abs(held - first))[self._capacity :]:
            del self._held[position]
        if 0 < self._last_asked - first <= _NEAR and not self._behind:
            self._read_behind(first)
        self._last_asked = first
        return frames

    def close(self) -> None:
        """Let go of the thread, the file and the frames."""
        self._thread.shutdown()
        self._decoder, self._behind, self._held = None, None, {}

    def _decode_up_to(self, position: int) -> None:
        decoder, self._decoder = self._decoder, None  # one that raises is spent
        if decoder is None or not 0 <= position - self._next <= _NEAR:
            decoder, self._next = self.clip.read(self.clip.numbers[position:]), position
        self._held.update(zip(range(self._next, position + 1), decoder, strict=False))
        self._decoder, self._next = decoder, position + 1

    def _read_behind(self, position: int) -> None:
        length = self._capacity // 3
        end = next((end for end in range(position, max(position - length, 0), -1) if end - 1 not in self._held), 0)
        if stretch := range(max(end - length, 0), end):
            self._behind = stretch, self._thread.submit(list, self.clip.read(self.clip.numbers[stretch.start : end]))

    def _collect_behind(self, missing: set[int]) -> None:
        if self._behind:
            stretch, frames = self._behind
            if frames.done() or not missing.isdisjoint(stretch):
                self._behind = None
                if not frames.exception():  # a damaged frame is reported when it is asked for
                    self._held.update(zip(stretch, frames.result(), strict=True))
