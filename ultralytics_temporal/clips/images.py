"""Clips stored as numbered images: a folder per clip, or a name prefix per clip."""

import re
from collections.abc import Generator, Iterable, Sequence
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
from PIL import Image
from ultralytics.data.utils import IMG_FORMATS, exif_size
from ultralytics.utils.patches import imread

from ..errors import TemporalError
from ..files import natural_key, read_lines
from ..window import Window
from .clip import Clip, spacing_of, version_of

_LAST_NUMBER = re.compile(r"(.*?)([0-9]+)([^0-9]*)")


class ImageClip(Clip):
    """Images of one size whose names differ only in the frame number."""

    def __init__(self, files: Sequence[Path], shape: tuple[int, int], fps: float | None) -> None:
        self.files = {frame_number(file): file for file in files}
        self.path = files[0]
        self.numbers = list(self.files)
        self.shape = shape
        self.fps = fps
        self.version = version_of(files)

    def frame_path(self, number: int) -> Path:
        return self.files[number]

    def read(self, numbers: Iterable[int]) -> Generator[np.ndarray]:
        return (read_image(self.files[number]) for number in numbers)


def is_image(path: Path) -> bool:
    return path.suffix[1:].lower() in IMG_FORMATS


def frame_number(file: Path) -> int:
    """The last number in a file's name, or 0."""
    match = _LAST_NUMBER.fullmatch(file.stem)
    return int(match[2]) if match else 0


def sequence_name(file: Path) -> str:
    """A file's path without its frame number and extension: what the frames of one clip share."""
    return str(file.parent / _LAST_NUMBER.sub(r"\1#\3", file.stem))


def in_frame_order(files: Iterable[Path]) -> list[Path]:
    return sorted(files, key=lambda file: (natural_key(name := sequence_name(file)), name, frame_number(file)))


def image_clips(files: Iterable[Path], fps: float | None) -> list[ImageClip]:
    """Group images into clips. As in prediction, a new frame size starts another clip."""
    clips = []
    for _, group in groupby(in_frame_order(files), key=sequence_name):
        sequence = list(group)
        for earlier, later in pairwise(sequence):
            if frame_number(earlier) == frame_number(later):
                raise TemporalError(f"{earlier} and {later.name} are the same frame of one clip. Keep one of them.")
        rate = fps or stated_rate(sequence[0].parent)
        clips += [ImageClip(list(run), shape, rate) for shape, run in groupby(sequence, key=_image_shape)]
    return clips


def stated_rate(folder: Path) -> float | None:
    """The frame rate in the `seqinfo.ini` of the MOTChallenge sequence whose images are in `folder`."""
    info = folder.parent / "seqinfo.ini"
    match = info.is_file() and re.search(r"(?im)^\s*frameRate\s*=\s*(\d+(?:[.,]\d+)?)", "\n".join(read_lines(info)))
    return float(match[1].replace(",", ".")) or None if match else None


def checked_spacing(numbers: Sequence[int], window: Window, folder: Path) -> int:
    """The step at which images were extracted, which every offset of `window` must be a multiple of."""
    spacing = spacing_of(numbers)
    if any(offset % spacing for offset in window.offsets):
        raise TemporalError(
            f"step={window.step} needs frames that are not there: images in {folder} are numbered "
            f"{', '.join(map(str, numbers[:3]))}. Use step={spacing}, or extract every frame."
        )
    return spacing


def read_image(file: Path) -> np.ndarray:
    image = imread(str(file))
    if image is None:
        raise _unreadable(file)
    return image


def _image_shape(file: Path) -> tuple[int, int]:
    try:
        with Image.open(file) as image:
            width, height = exif_size(image)
    except OSError as error:
        raise _unreadable(file) from error
    return height, width


def _unreadable(file: Path) -> TemporalError:
    return TemporalError(f"{file} is missing, truncated or not an image. Extract that frame again.")
