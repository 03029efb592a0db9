"""Exact random access to the frames of a video file."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import cached_property
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from ..errors import TemporalError
from .clip import Clip, version_of
from .decode import REPAIR, open_video, to_image
from .video_index import VideoIndex

PYAV_MAJOR = int(av.__version__.partition(".")[0])
_SEEK_COST_FRAMES = 16  # a seek reopens the decoder, which costs about this much decoding


class VideoClip(Clip):
    """A video file. Frame k is the k-th frame, from 0, that decoding it from the start yields."""

    def __init__(self, path: Path, index: VideoIndex | None = None) -> None:
        self.path = path
        self.index = index or VideoIndex.build(path)
        self.numbers = range(len(self.index.times))
        self.shape = self.index.shape
        self.fps = self.index.fps
        self.version = video_version(path)

    @cached_property
    def seconds(self) -> np.ndarray:
        """When a player shows each frame, from the first."""
        times = self.index.times
        ordered = (np.diff(times) > 0).all()
        return (times - times[0]) * self.index.time_base if ordered else np.arange(len(times)) / (self.fps or 1)

    def second_of(self, number: int) -> float:
        return float(self.seconds[number])

    def frame_path(self, number: int) -> Path:
        return self.path.with_name(f"{self.path.stem}_{number + 1}.jpg")  # from 1, as `save_txt` counts

    def read(self, numbers: Iterable[int]) -> Generator[np.ndarray]:
        pending = iter(numbers)
        wanted = next(pending, None)
        while wanted is not None:
            with closing(self._decode_through(wanted)) as frames:
                for number, frame in frames:
                    if number < wanted:
                        continue
                    image = to_image(frame)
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

    def _decode_through(self, wanted: int) -> Generator[tuple[int, av.VideoFrame]]:
        """Yield numbered frames from `wanted` on, decoding from the latest point where a seek provably lands."""
        times = self.index.times
        for start in [*self._keyframes_up_to(wanted)[:-4:-1].tolist(), 0]:
            with open_video(self.path) as container:
                if start:
                    container.seek(int(times[start]), stream=container.streams.video[0])
                    frames = _frames_from(container, int(times[start]), int(times[wanted]))
                else:
                    frames = islice(container.decode(video=0), wanted, None)
                landed = False
                for number, frame in zip(self.numbers[wanted:], frames, strict=False):
                    if frame.pts is not None and frame.pts != times[number]:
                        if start and not landed:
                            break
                        raise TemporalError(f"{self.path} is damaged: frame {number} cannot be decoded. {REPAIR}")
                    landed = True
                    yield number, frame
                if landed:
                    return


def video_version(path: Path) -> str:
    """Follows the decoder too, since another can give other pixels, as from HDR."""
    return f"{version_of([path])}-av{PYAV_MAJOR}"


def _frames_from(container: InputContainer, key_time: int, time: int) -> Iterator[av.VideoFrame]:
    """The frames from `time` on, after a seek to `key_time`. Nothing if the decoder never gave that keyframe."""
    decoder, seen_key = container.streams.video[0].codec_context, False
    for packet in container.demux(video=0):
        on_the_way = packet.pts is not None and key_time < packet.pts < time
        decoder.skip_frame = "NONREF" if on_the_way else "DEFAULT"  # no other frame is built from these
        for frame in packet.decode():
            seen_key |= frame.pts == key_time
            if frame.pts is not None and frame.pts >= time:
                if not seen_key:
                    return
                yield frame
