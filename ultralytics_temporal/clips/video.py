"""Exact random access to the frames of a video file."""

from collections.abc import Generator, Iterable
from contextlib import closing
from itertools import chain, dropwhile
from pathlib import Path

import av
import numpy as np

from ..errors import TemporalError
from .clip import Clip, version_of
from .decode import REPAIR, Converter, open_video
from .video_index import VideoIndex

_SEEK_COST_FRAMES = 16  # a seek reopens the decoder, which costs about this much decoding


class VideoClip(Clip):
    """A video file. Frame k is the k-th frame, from 0, that decoding it from the start yields."""

    def __init__(self, path: Path, index: VideoIndex | None = None) -> None:
        self.path = path
        self.index = index or VideoIndex.build(path)
        self.numbers = range(len(self.index.times))
        self.shape = self.index.shape
        self.fps = self.index.fps
        self.version = version_of([path])

    def frame_path(self, number: int) -> Path:
        return self.path.with_name(f"{self.path.stem}_{number + 1}.jpg")  # from 1, as `save_txt` counts

    def read(self, numbers: Iterable[int]) -> Generator[np.ndarray, None, None]:
        convert = Converter()
        pending = iter(numbers)
        wanted = next(pending, None)
        while wanted is not None:
            with closing(self._decode_through(wanted)) as frames:
                for number, frame in frames:
                    if number < wanted:
                        continue
                    image = convert(frame)
                    if image.shape[:2] != self.shape:
                        raise TemporalError(f"{self.path} changes size at frame {number}. Cut it there into two clips.")
                    yield image
                    wanted = next(pending, None)
                    if wanted is None or self._keyframes_up_to(wanted)[-1:].sum() > number + _SEEK_COST_FRAMES:
                        break
                else:
                    raise TemporalError(f"{self.path} is truncated or damaged: it ends before frame {wanted}. {REPAIR}")

    def _keyframes_up_to(self, number: int) -> np.ndarray:
        return self.index.keyframes[: np.searchsorted(self.index.keyframes, number, side="right")]

    def _decode_through(self, wanted: int) -> Generator[tuple[int, av.VideoFrame], None, None]:
        """Yield numbered frames from the latest point, at or before `wanted`, where a seek provably lands."""
        times = self.index.times
        for start in [*self._keyframes_up_to(wanted)[:-4:-1].tolist(), 0]:
            with open_video(self.path) as container:
                frames = container.decode(video=0)
                if start:
                    start_time = int(times[start])
                    container.seek(start_time, stream=container.streams.video[0])
                    frames = dropwhile(lambda frame, time=start_time: (frame.pts or 0) < time, frames)  # type: ignore[misc]
                    first = next(frames, None)
                    if first is None or first.pts != start_time:
                        continue
                    frames = chain([first], frames)
                for number, frame in zip(self.numbers[start:], frames, strict=False):
                    if frame.pts is not None and frame.pts != times[number]:
                        raise TemporalError(f"{self.path} is damaged: frame {number} cannot be decoded. {REPAIR}")
                    yield number, frame
                return
