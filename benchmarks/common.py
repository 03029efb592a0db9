"""What the benchmarks share: source video at any size, untrained models, and ratios from interleaved rounds."""

import time
from collections.abc import Callable, Iterator, Mapping
from itertools import count, islice
from pathlib import Path
from statistics import median

import av
import cv2
import numpy as np

from ultralytics_temporal import YOLO, Window
from ultralytics_temporal.clips.encode import write_video
from ultralytics_temporal.nn.stem import set_window

SIZES = {"360p": (640, 360), "1080p": (1920, 1080), "4K": (3840, 2160)}


def read_frames(video: Path) -> Iterator[np.ndarray]:
    capture = cv2.VideoCapture(str(video))
    if not capture.isOpened():
        raise SystemExit(f"{video} cannot be opened as a video.")
    while (frame := capture.read()[1]) is not None:
        yield frame


def resized_copy(video: Path, path: Path, size: tuple[int, int], frames: int, preset: str = "veryfast") -> Path:
    """The first `frames` frames of `video`, looped if need be, as H.264 of the given size."""
    looped = (frame for _ in count() for frame in read_frames(video))
    write_video(path, (cv2.resize(frame, size) for frame in islice(looped, frames)), preset=preset)
    return path


def looped_copy(video: Path, path: Path, seconds: float) -> int:
    """Repeat the packets of `video` for this long, with no encoding, and return the number of frames."""
    path.parent.mkdir()
    with av.open(str(video)) as source, av.open(str(path), "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux(video=0) if packet.size]
        length = sum(packet.duration for packet in packets)
        loops = round(seconds / (length * packets[0].time_base))
        for loop in range(loops):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.pts, copy.dts = packet.pts + loop * length, packet.dts + loop * length
                copy.duration, copy.time_base = packet.duration, packet.time_base
                copy.is_keyframe, copy.stream = packet.is_keyframe, stream
                target.mux(copy)
    return loops * len(packets)


def save_model(path: Path, frames: int | None, cfg: str = "yolo11n.yaml") -> Path:
    """An untrained model, which costs what a trained one does but for NMS. With `frames=None`, an ordinary one."""
    model = YOLO(cfg)
    if frames:
        set_window(model.model, Window.from_keys({"frames": frames}))
    model.save(path)
    return path


def median_seconds(routes: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Run the routes in turn, `rounds` times over, so that a change in the machine's load meets them all."""
    seconds: dict[str, list[float]] = {name: [] for name in routes}
    for _ in range(rounds):
        for name, route in routes.items():
            start = time.perf_counter()
            route()
            seconds[name].append(time.perf_counter() - start)
    return {name: median(times) for name, times in seconds.items()}
