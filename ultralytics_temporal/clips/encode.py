"""Writing frames as a video that any player opens."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from ..files import atomic


def write_video(
    path: Path, frames: Iterable[np.ndarray], fps: float = 30, pixel_format: str = "yuv420p", **x264_options: str
) -> None:
    """Encode BGR frames of one size as H.264. In the default pixel format, the sides must be even."""
    with atomic(path) as scratch, av.open(str(scratch), "w") as container:
        stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), options=x264_options)
        encoder = stream.codec_context
        encoder.pix_fmt = pixel_format
        for number, frame in enumerate(frames):
            if number == 0:
                encoder.height, encoder.width = frame.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="bgr24")))
        container.mux(stream.encode())
