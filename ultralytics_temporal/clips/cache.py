"""The frame cache: each frame that training needs, decoded once and stored once at training size.

    <cache_dir>/frames-v1/<clip>/<version>/index.npz
    <cache_dir>/frames-v1/<clip>/<version>/<height>x<width>/<frame number>.bgr

A frame is a file of raw pixels that appears by a rename. So a killed run leaves only whole frames, runs and workers
share them without a lock, and the operating system keeps in memory those that fit.
"""

import hashlib
import mmap
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_cache_dir
from ultralytics.utils import LOGGER, TQDM

from ..files import atomic
from .clip import Clip
from .pixels import resize
from .video import VideoClip, video_version
from .video_index import VideoIndex

GB = 10**9
DEFAULT_LIMIT_GB = 50.0
DISK_RESERVE_GB = 5.0


class FrameCache:
    """A folder of decoded frames that stays within `limit_gb` and never fills the disk."""

    def __init__(self, directory: str | Path | None = None, limit_gb: float | None = None) -> None:
        directory = directory or os.environ.get("YOLO_TEMPORAL_CACHE") or user_cache_dir("ultralytics_temporal")
        self.root = Path(directory).expanduser().absolute() / "frames-v1"  # a folder of our own, safe to clear
        self.limit_bytes = (DEFAULT_LIMIT_GB if limit_gb is None else limit_gb) * GB

    def size_bytes(self) -> int:
        total = 0
        for folder in self.root.glob("*/*/[0-9]*x[0-9]*"):
            height, width = map(int, folder.name.split("x"))
            total += height * width * 3 * sum(1 for _ in folder.glob("*"))
        return total

    def clear(self) -> None:
        if self.root.exists():
            shutil.rmtree(self.root)

    def open_video(self, path: Path) -> VideoClip:
        """Open a video with its stored index, so that a second start decodes nothing."""
        file = self._clip_folder(path) / video_version(path) / "index.npz"
        with suppress(OSError, EOFError, KeyError, ValueError, BadZipFile):  # not stored yet, or cut short
            return VideoClip(path, VideoIndex.load(file))
        clip = VideoClip(path)
        with suppress(OSError), atomic(file) as scratch:
            clip.index.save(scratch)
        return clip

    def frames(self, clip: Clip, shape: tuple[int, int]) -> CachedFrames:
        """The frames of `clip` resized to `shape`. Those of an earlier version of the clip are deleted."""
        folder = self._clip_folder(clip.path)
        for version in folder.glob("*"):
            if version.name != clip.version:
                shutil.rmtree(version, ignore_errors=True)
        return CachedFrames(clip, shape, folder / clip.version)

    def fill(self, needed: Mapping[CachedFrames, Iterable[int]], prefix: str = "") -> None:
        """Store those of the needed frames that are missing, as far as there is room."""
        missing = {frames: numbers for frames in needed if (numbers := frames.missing(needed[frames]))}
        if not missing:
            return
        count = sum(map(len, missing.values()))
        size = sum(len(numbers) * frames.frame_bytes for frames, numbers in missing.items())
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            held = self.size_bytes()
            # A nearly full disk still has room for a small job. Our own frames count, or each run would halve the rest.
            reserve = min(DISK_RESERVE_GB * GB, (self._free_bytes() + held) / 2)
            room = max(min(self.limit_bytes - held, self._free_bytes() - reserve), 0)
            LOGGER.info(f"{prefix}caching {count} frames needs {size / GB:.2f} GB in {self.root.parent}")
            stored = self._store(missing, room, reserve, TQDM(total=count, desc=f"{prefix}Caching frames"))
        except OSError as error:
            LOGGER.warning(
                f"{prefix}cannot write to {self.root.parent} ({error.strerror}), so frames are decoded on demand, "
                "which is slow. Set cache_dir to a folder that can be written."
            )
            return
        if stored < count:
            LOGGER.warning(
                f"{prefix}{count - stored} frames fit neither cache_limit={self.limit_bytes / GB:g} GB nor the disk, "
                "and are decoded on demand, which is slow. Raise cache_limit, set cache_dir, or run "
                "'yolo-temporal cache clear'."
            )

    def _store(self, missing: Mapping[CachedFrames, list[int]], room: float, reserve: float, progress: TQDM) -> int:
        stored = 0
        with progress:
            for frames, numbers in missing.items():
                fitting = numbers[: int(room // frames.frame_bytes)]
                for number, frame in zip(fitting, frames.clip.read(fitting), strict=True):
                    if self._free_bytes() - reserve < frames.frame_bytes:  # others write to the disk too
                        return stored
                    frames.store(number, frame)
                    room -= frames.frame_bytes
                    stored += 1
                    progress.update()
        return stored

    def _free_bytes(self) -> int:
        return shutil.disk_usage(self.root).free

    def _clip_folder(self, path: Path) -> Path:
        return self.root / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:16]


class CachedFrames:
    """The frames of one clip at training size: from the cache, or decoded if they are not there."""

    def __init__(self, clip: Clip, shape: tuple[int, int], folder: Path) -> None:
        self.clip = clip
        self.shape = shape
        enlarged = shape[0] > clip.shape[0] or shape[1] > clip.shape[1]
        self._stored_shape = clip.shape if enlarged else shape  # enlarging can wait until a frame is read
        self._folder = folder / "{}x{}".format(*self._stored_shape)
        self.frame_bytes = self._stored_shape[0] * self._stored_shape[1] * 3

    def missing(self, numbers: Iterable[int]) -> list[int]:
        whole = {file.name for file in self._folder.glob("[0-9]*.bgr") if file.stat().st_size == self.frame_bytes}
        return sorted(number for number in set(numbers) if f"{number}.bgr" not in whole)

    def store(self, number: int, frame: np.ndarray) -> None:
        with atomic(self._folder / f"{number}.bgr") as scratch:
            scratch.write_bytes(np.ascontiguousarray(resize(frame, self._stored_shape)).data)

    def read(self, numbers: Sequence[int]) -> list[np.ndarray]:
        """BGR frames in the order of `numbers`, which may repeat. They must not be written to."""
        frames = {number: frame for number in set(numbers) if (frame := self._mapped(number)) is not None}
        if absent := sorted(set(numbers) - frames.keys()):
            frames.update(zip(absent, self.clip.read(absent), strict=True))
        return [resize(frames[number], self.shape) for number in numbers]

    def _mapped(self, number: int) -> np.ndarray | None:
        try:
            with open(f"{self._folder}{os.sep}{number}.bgr", "rb", buffering=0) as file:  # noqa: PTH123 (a hot path)
                pixels = mmap.mmap(file.fileno(), self.frame_bytes, access=mmap.ACCESS_READ)
        except OSError, ValueError:  # not cached, cleared meanwhile, or cut short by a power failure
            return None
        return np.frombuffer(pixels, np.uint8).reshape(*self._stored_shape, 3)
