"""The pictures of a frame that the page shows."""

from bisect import bisect_left
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from ..clips.clip import Clip
from ..clips.pixels import encoded, frame_channels, superframe
from ..errors import one_of, whole_number
from ..nn.motion import GAIN
from ..window import SINGLE_FRAME, Window
from .scrubber import Scrubber

VIEWS = ("colour", "superframe", "difference")
MAX_STEP = 10  # the frames that a superframe spans must fit in a Scrubber


class Viewer:
    """Renders frames, and holds decoded ones of the latest clip only."""

    def __init__(self) -> None:
        self._scrubber: Scrubber | None = None
        self._thread = ThreadPoolExecutor(1, "decode")  # every thread that decodes keeps a heap of its own

    def jpeg(self, clip: Clip, number: int, view: str, step: int) -> bytes:
        """`step` counts the clip's own frames, which for numbered images may be several numbers apart."""
        keys = {"step": whole_number("step", step, maximum=MAX_STEP)}
        if one_of("view", view, VIEWS) == "colour":
            picture = self._frames(clip, number, SINGLE_FRAME)[0]
        elif view == "superframe":
            window = Window.from_keys(keys | {"fusion": "superframe"})
            picture = superframe([frame_channels(frame, window) for frame in self._frames(clip, number, window)])
        else:
            earlier, target = self._frames(clip, number, Window.from_keys(keys | {"frames": 2}))
            picture = cv2.addWeighted(target, GAIN, earlier, -GAIN, 128)  # as fusion=motion sees it, about mid-grey
        return encoded(picture, ".jpg")

    def close(self) -> None:
        self._thread.shutdown()
        if self._scrubber:
            self._scrubber.close()

    def _frames(self, clip: Clip, number: int, window: Window) -> list[np.ndarray]:
        positions = window.frame_numbers(bisect_left(clip.numbers, number), 0, len(clip.numbers) - 1)
        return self._thread.submit(self._read, clip, positions).result()

    def _read(self, clip: Clip, positions: list[int]) -> list[np.ndarray]:
        if self._scrubber is None or self._scrubber.clip is not clip:
            self._scrubber = Scrubber(clip)
        return self._scrubber.read(positions)
