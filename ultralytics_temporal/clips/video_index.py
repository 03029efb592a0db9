"""Which frames a video holds and where decoding can start, found without trusting its header."""

from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import Self

import av
import numpy as np
from ultralytics.utils import TQDM

from ..errors import TemporalError
from .decode import REPAIR, open_video, upright_shape

# Here a packet is a frame, so a long video is indexed without being decoded. The first frames confirm it.
_PACKET_PER_FRAME_FORMATS = {"mp4", "matroska"}
_PACKET_PER_FRAME_CODECS = {"h264", "hevc", "vp9", "av1", "mpeg4", "mjpeg", "prores", "ffv1"}
_CONFIRMING_FRAMES = 8
_MISSING_SECONDS = 0.25


@dataclass(frozen=True)
class Packets:
    """What a pass over a video's packets shows, with nothing decoded. Times are in the stream's own unit."""

    times: list[int]
    key_times: list[int]
    fps: float | None
    truncated: bool
    one_per_frame: bool

    @classmethod
    def scan(cls, path: Path) -> Self:
        times, key_times, untimed, cut_short, end = [], [], False, False, 0.0
        with open_video(path) as container:
            video = container.streams.video[0]
            for packet in container.demux():
                if not packet.size:
                    continue
                cut_short = packet.is_corrupt
                time = packet.dts if packet.pts is None else packet.pts
                if time is not None:
                    end = max(end, (time + (packet.duration or 0)) * float(packet.time_base))
                if packet.stream is video and not packet.is_discard:
                    untimed |= packet.pts is None
                    if time is not None:
                        times.append(time)
                        if packet.is_keyframe:
                            key_times.append(time)
            formats = set(container.format.name.split(","))
            if "mp4" in formats:  # its table of samples outlives their data
                cut_short |= any(entry.pos + entry.size > path.stat().st_size for entry in video.index_entries[-1:])
            times.sort()
            gaps = np.diff(np.unique(times))
            gap = float(np.median(gaps) * video.time_base) if len(gaps) and video.time_base else None
            if "matroska" in formats and container.duration:  # it drops a partial block without a word
                cut_short |= container.duration / av.time_base - end > max(_MISSING_SECONDS, 2 * (gap or 0))
            one_per_frame = (
                not untimed
                and len(gaps) == len(times) - 1
                and bool(formats & _PACKET_PER_FRAME_FORMATS)
                and video.codec_context.codec.canonical_name in _PACKET_PER_FRAME_CODECS
            )
        return cls(times, key_times, round(1 / gap, 3) if gap else None, cut_short, one_per_frame)


@dataclass(frozen=True)
class VideoIndex:
    """The frames that decoding a video from its start yields.

    Attributes:
        times: The timestamp of each frame, in units of `time_base` seconds.
        keyframes: Numbers of the frames that can be sought, after frame 0. Empty where timestamps are unreliable.
    """

    times: np.ndarray
    keyframes: np.ndarray
    shape: tuple[int, int]
    fps: float | None
    time_base: float

    @classmethod
    def build(cls, path: Path) -> Self:
        packets = Packets.scan(path)
        if packets.truncated:
            raise TemporalError(f"{path} is truncated: it breaks off after {len(packets.times)} frames. {REPAIR}")
        with open_video(path) as container:
            frames = container.decode(video=0)
            head = list(islice(frames, _CONFIRMING_FRAMES))
            if not head:
                raise TemporalError(f"{path} has no frame that can be decoded. {REPAIR}")
            stamps, time_base = [frame.pts for frame in head], float(container.streams.video[0].time_base or 0)
            if packets.one_per_frame and stamps == packets.times[:_CONFIRMING_FRAMES]:
                stamps = [*packets.times]
            else:
                progress = TQDM(
                    frames,
                    desc=f"Counting frames of {path.name}",
                    total=len(packets.times),
                    initial=len(head),
                    leave=False,
                )
                stamps += [frame.pts for frame in progress]
        times = [-1 if stamp is None else stamp for stamp in stamps]
        seekable = None not in stamps and all(earlier < later for earlier, later in pairwise(times))
        keyframes = np.flatnonzero(np.isin(times, packets.key_times) & seekable)
        return cls(np.array(times), keyframes[keyframes > 0], upright_shape(head[0]), packets.fps, time_base)

    def save(self, file: Path) -> None:
        np.savez(
            file, times=self.times, keyframes=self.keyframes, shape=self.shape, fps=self.fps or 0.0, unit=self.time_base
        )

    @classmethod
    def load(cls, file: Path) -> Self:
        with np.load(file) as saved:
            height, width = saved["shape"].tolist()
            return cls(
                saved["times"], saved["keyframes"], (height, width), float(saved["fps"]) or None, float(saved["unit"])
            )
