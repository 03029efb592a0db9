"""Opening a video and turning its frames into upright BGR arrays. Training and prediction both decode here."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from ultralytics.data.utils import VID_FORMATS

from ..errors import TemporalError

# Like OpenCV 5, bring HDR and wide-gamut video, which phones record, to ordinary colours. Codes are ITU-T H.273's.
_BT709, _LAST_STANDARD_GAMUT, _HDR_TRANSFERS = 1, 7, (16, 18)
REPAIR = "Copy it again from its source, or re-encode it with ffmpeg and check that the labels still fit."


def is_video(path: Path) -> bool:
    return path.suffix[1:].lower() in VID_FORMATS


@contextmanager
def open_video(path: Path) -> Iterator[InputContainer]:
    """Open a video for its first video stream. FFmpeg's errors within the block name the file."""
    if not path.is_file():
        raise TemporalError(f"{path} does not exist. Restore the video, or correct its path.")
    try:
        with av.open(str(path.absolute())) as container:
            if not container.streams.video:
                raise TemporalError(f"{path} has no video stream; it may be truncated. {REPAIR}")
            if not (decoder := container.streams.video[0].codec_context):
                raise TemporalError(f"{path} is in a codec that FFmpeg cannot decode. Export it again as H.264.")
            decoder.thread_type = "AUTO"
            yield container
    except av.FFmpegError as error:
        raise TemporalError(f"{path} is truncated, damaged or not a video ({error.strerror}). {REPAIR}") from error


def decodable_frames(container: InputContainer, truncated: bool) -> Iterator[av.VideoFrame]:
    """Every frame from the start. Of a truncated file, those before the partial packet that it ends in."""
    for packet in container.demux(video=0):
        if not (truncated and packet.is_corrupt):
            yield from packet.decode()


def to_image(frame: av.VideoFrame, side: int | None = None) -> np.ndarray:
    """An upright BGR array. With `side`, shrunk to a square on the way, which is much quicker than afterwards."""
    options: dict[str, Any] = {"width": side, "height": side, "interpolation": "AREA" if side else "BICUBIC"}
    if frame.color_trc in _HDR_TRANSFERS:
        options["dst_color_trc"] = _BT709
    if frame.color_primaries > _LAST_STANDARD_GAMUT:
        options["dst_color_primaries"] = _BT709
    reformatter = _reformatter(threading.get_ident(), frame.width, frame.height, *options.items())
    image = reformatter.reformat(frame, format="bgr24", threads=1, **options).to_ndarray()  # threads outlive no fork
    return np.ascontiguousarray(np.rot90(image, _quarter_turns(frame)))


@lru_cache(16)
def _reformatter(*_: Any) -> VideoReformatter:
    """One for each thread and kind of frame. Setting one up for HDR takes seconds."""
    return VideoReformatter()


def upright_shape(frame: av.VideoFrame) -> tuple[int, int]:
    return (frame.width, frame.height) if _quarter_turns(frame) % 2 else (frame.height, frame.width)


def _quarter_turns(frame: av.VideoFrame) -> int:
    return round(frame.rotation / 90)
