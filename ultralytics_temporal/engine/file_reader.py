"""Predicting on files: videos and numbered images, read as clips of consecutive frames."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from ultralytics.data.loaders import LoadImagesAndVideos
from ultralytics.utils import LOGGER

from ..clips.clip import window_for
from ..clips.decode import decodable_frames, is_video, open_video, to_image
from ..clips.images import checked_spacing, frame_number, in_frame_order, read_image, sequence_name, stated_rate
from ..clips.video_index import Packets
from ..errors import TemporalError
from ..window import Window
from .stacker import Stacked, Stacker, Target


@dataclass(frozen=True)
class FileReader:
    """Turns video and image files into stacks, decoding each frame once.

    Attributes:
        new_stacker: Starts a clip with the given window.
        fps: The frame rate of images, if stated.
    """

    window: Window
    new_stacker: Callable[[Window], Stacker]
    vid_stride: int
    fps: float | None

    def stacks(self, files: Sequence[Path]) -> Generator[Stacked]:
        numbered = [(file, f"{position}/{len(files)}") for position, file in enumerate(files, 1)]
        by_clip = groupby(numbered, key=lambda item: item if is_video(item[0]) else sequence_name(item[0]))
        clips = [list(group) for _, group in by_clip]
        stills = [items[0][0] for items in clips if len(items) == 1 and not is_video(items[0][0])]
        if len(stills) > 1 and len(self.window) > 1:
            LOGGER.warning(
                f"{len(stills)} images, such as {stills[0]}, are each seen as a still, with no motion. "
                "The names of a clip's frames must differ in their last number only."
            )
        for items in clips:
            yield from self._video(*items[0]) if is_video(items[0][0]) else self._images(items)

    def _video(self, path: Path, position: str) -> Iterator[Stacked]:
        packets = Packets.scan(path)
        if packets.truncated:
            LOGGER.warning(f"{path} is truncated: only its first {len(packets.times)} frames or so are there.")
        window = window_for(self.window, packets.fps, path)
        stacker = self.new_stacker(window)
        with open_video(path) as container:
            for number, frame in enumerate(decodable_frames(container, packets.truncated)):
                # Like stock, `vid_stride` keeps the last frame of each stride. The ends of a clip may fill any window.
                needed = any((number + 1 - offset) % self.vid_stride == 0 for offset in window.offsets)
                if not needed and number and not window.lookahead:
                    stacker.skip()
                    continue
                image, target = to_image(frame), None
                if (number + 1) % self.vid_stride == 0:
                    label = f"video {position} (frame {number + 1}/{len(packets.times)}) {path}: "
                    target = Target(image, number, str(path), str(path), label, "video", packets.fps)
                yield from stacker.push(image, target)
        yield from stacker.flush()

    def _images(self, items: list[tuple[Path, str]]) -> Iterator[Stacked]:
        files = [file for file, _ in items]
        numbers = list(map(frame_number, files))
        fps = self.fps or stated_rate(files[0].parent)
        window = window_for(self.window, fps, files[0].parent)
        spacing = _checked_order(files, numbers, window) if len(window) > 1 else 1
        per_image = replace(window, offsets=tuple(offset // spacing for offset in window.offsets))
        stacker, clip = self.new_stacker(per_image), str(files[0])
        for index, (file, position) in enumerate(items):
            if index and numbers[index] - numbers[index - 1] != spacing:
                yield from stacker.flush()
                stacker, clip = self.new_stacker(per_image), str(file)
            image = read_image(file)
            if stacker.is_broken_by(image):
                raise TemporalError(
                    f"{file} and the images before it are too unlike to be consecutive frames. "
                    "Predict on the source video, or on each image by itself."
                )
            target = Target(image, numbers[index], str(file), clip, f"image {position} {file}: ", fps=fps)
            yield from stacker.push(image, target)
        yield from stacker.flush()


def _checked_order(files: list[Path], numbers: list[int], window: Window) -> int:
    """The spacing of numbered images."""
    for (earlier, first), (later, second) in pairwise(zip(files, numbers, strict=True)):
        if second <= first:
            raise TemporalError(
                f"{later} comes after {earlier.name} but is not a later frame. "
                "Give each frame once and in order, or pass their folder."
            )
    spacing = checked_spacing(numbers, window, files[0].parent)
    if gaps := [file for file, (a, b) in zip(files[1:], pairwise(numbers), strict=True) if b - a != spacing]:
        LOGGER.warning(f"Frames are missing before {gaps[0]} ({len(gaps)} gaps in all). Each gap starts a new clip.")
    return spacing


def listed_files(source: Any) -> list[Path]:
    """The videos and images of a list of paths, in its own order. Nothing for any other source."""
    local = isinstance(source, (list, tuple)) and all(
        isinstance(x, (str, Path)) and "://" not in str(x) and Path(x).is_file() for x in source
    )
    return [Path(item).absolute() for item in source] if local else []


def found_files(source: str | Path) -> list[Path]:
    """The videos and images that stock finds for a file, a folder or a glob, with the images in frame order."""
    if is_video(Path(source)) and Path(source).is_file():  # stock would open it, which takes as long as a few frames
        return [Path(source).absolute()]
    stock = LoadImagesAndVideos(source)
    stock.close()
    files = list(map(Path, stock.files))
    return [*in_frame_order(files[: stock.ni]), *files[stock.ni :]]
