"""From BGR frames to the network's channels. Training, validation and prediction all come through here."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..window import Window


def fitted_shape(shape: tuple[int, int], imgsz: int | Sequence[int], stretch: bool = False) -> tuple[int, int]:
    """`shape` fitted into `imgsz`, rounded as Ultralytics' letterbox does in prediction, or stretched to fill it."""
    height, width = (imgsz, imgsz) if isinstance(imgsz, int) else imgsz
    ratio = min(height / shape[0], width / shape[1])
    return (height, width) if stretch else (max(round(shape[0] * ratio), 1), max(round(shape[1] * ratio), 1))


def resize(frame: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return frame if frame.shape[:2] == shape else cv2.resize(frame, shape[::-1], interpolation=cv2.INTER_LINEAR)


def frame_channels(frame: np.ndarray, window: Window) -> np.ndarray:
    """A BGR frame as the (height, width, 3) RGB or (height, width, 1) grey that it adds to a stack."""
    return np.atleast_3d(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY if window.gray else cv2.COLOR_BGR2RGB))


def interleave(frames: Sequence[np.ndarray]) -> np.ndarray:
    """Join frames along their last axis, several times faster than `np.concatenate` does."""
    return frames[0] if len(frames) == 1 else cv2.merge(list(frames))


def superframe(greys: Sequence[np.ndarray]) -> np.ndarray:
    """The three frames of a superframe window as a BGR picture, whose R, G and B are the network's channels."""
    return interleave(greys[::-1])


def encoded(picture: np.ndarray, suffix: str) -> bytes:
    """A ".png", or a ".jpg" that keeps colour at full resolution: in a superframe the colour is the motion."""
    full_colour = cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444
    options = (cv2.IMWRITE_JPEG_QUALITY, 95, *full_colour) if suffix == ".jpg" else ()
    return cv2.imencode(suffix, picture, options)[1].tobytes()


def planar(frames: Sequence[np.ndarray], window: Window) -> np.ndarray:
    """The `frame_channels` of BGR frames, joined as (channels, height, width), several times faster than by NumPy."""
    frames = [frame_channels(frame, window) for frame in frames] if window.gray else frames
    height, width, channels = frames[0].shape
    planes = np.empty((len(frames), channels, height, width), frames[0].dtype)
    for frame, of_frame in zip(frames, planes, strict=True):
        cv2.split(frame, list(of_frame[::-1]))  # as RGB, which spares a pass
    return planes.reshape(-1, height, width)
