"""Augmentation in time, which is off unless asked for: still windows, and the look of a moving camera.

Clips from fixed cameras teach a model that whatever changes is an object, and that an object always changes.
"""

import random
from collections.abc import Sequence

import cv2
import numpy as np

from ..window import Window

_MOST_ZOOM, _MOST_PAN, _MOST_TILT = 0.12, 0.09, 0.04  # standard deviations at the window's far end


def shaken(frames: Sequence[np.ndarray], window: Window) -> list[np.ndarray]:
    """The frames as a camera that pans and zooms steadily would see them. The target, and so its labels, stay put."""
    height, width = frames[0].shape[:2]
    strength = random.random() / max(window.lookback, window.lookahead, 1)
    zoom, dx, dy = (random.gauss(0, strength * most) for most in (_MOST_ZOOM, _MOST_PAN * width, _MOST_TILT * width))
    moved = []
    for frame, offset in zip(frames, window.offsets, strict=True):
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), 0, 1 + zoom * offset)
        matrix[:, 2] += dx * offset, dy * offset
        moved.append(
            cv2.warpAffine(frame, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE) if offset else frame
        )
    return moved
