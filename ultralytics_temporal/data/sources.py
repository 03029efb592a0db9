"""Sorting the files under a split's folders and list files into videos, images, MOT sequences and labels."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from ..clips.cache import FrameCache
from ..clips.clip import Clip
from ..clips.decode import is_video
from ..clips.images import image_clips, is_image
from ..errors import TemporalError
from ..files import natural_key, read_lines
from ..labels.clip_file import is_clip_file
from ..labels.documents import DOCUMENT_SUFFIXES
from ..labels.yolo_text import is_frame_label

_MEDIA_FOLDERS = ("images", "videos")


@dataclass
class Sources:
    """The files of one split, found by name alone."""

    videos: list[Path] = field(default_factory=list)
    images: list[Path] = field(default_factory=list)
    listed_images: set[Path] = field(default_factory=set)
    mot_folders: list[Path] = field(default_factory=list)
    clip_files: list[Path] = field(default_factory=list)  # the labeller's, each of which names its clip
    missing: dict[Path, str] = field(default_factory=dict)  # with who named each
    label_files: set[Path] = field(default_factory=set)  # each of these, and each document, must have a clip
    documents: set[Path] = field(default_factory=set)
    documents_nearby: set[Path] = field(default_factory=set)  # outside the split, so they may be another's

    @classmethod
    def find(cls, entries: str | Sequence[str]) -> Self:
        sources, nearby = cls(), set()
        for entry in map(Path, [entries] if isinstance(entries, str) else entries):
            if entry.is_file() and not _is_clip_or_frame(entry):
                for line in filter(None, map(str.strip, read_lines(entry))):
                    path = _listed_path(line, entry)
                    if path.is_dir() or _is_clip_or_frame(path):  # as in stock, other lines are passed over
                        sources._add(path, str(entry))
            else:
                sources._add(entry, "The data YAML")
            nearby |= {entry.parent, entry.parent / "annotations"}
        for folder in nearby | {video.parent for video in sources.videos}:
            sources.documents_nearby.update(_documents_in(folder))
        sources.videos = sorted(set(sources.videos), key=natural_key)
        sources.mot_folders = sorted(set(sources.mot_folders), key=natural_key)
        sources.clip_files = sorted(set(sources.clip_files), key=natural_key)
        return sources

    def all_videos(self) -> list[Path]:
        """The videos, with those inside MOT sequences."""
        return self.videos + [file for folder in self.mot_folders for file in folder.glob("[!.]*") if is_video(file)]

    def all_clips(self, cache: FrameCache, fps: float | None = None) -> list[Clip]:
        """Every video and run of numbered images, labelled or not. A lone image is no clip."""
        in_sequences = (file for folder in self.mot_folders for file in (folder / "img1").glob("[!.]*"))
        images = image_clips({*self.images, *self.listed_images, *filter(is_image, in_sequences)}, fps)
        return [*map(cache.open_video, self.all_videos()), *(clip for clip in images if len(clip.numbers) > 1)]

    @property
    def missing_videos(self) -> bool:
        return any(map(is_video, self.missing))

    def _add(self, path: Path, named_by: str) -> None:
        if path.is_dir():
            self._walk(path)
            if path.name in _MEDIA_FOLDERS or path.parent.name in _MEDIA_FOLDERS:
                self.label_files.update(filter(is_frame_label, label_folder(path).rglob("[!.]*")))
        elif not path.is_file():
            self.missing[path] = named_by
        elif is_video(path):
            self.videos.append(path)
            self.documents_nearby.update(_documents_in(path.with_suffix("")))
        elif is_clip_file(path):
            self.clip_files.append(path)
        else:
            self.listed_images.add(path)

    def _walk(self, root: Path) -> None:
        for folder, subfolders, names in os.walk(root, followlinks=True):
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            if Path(folder, "gt", "gt.txt").is_file():
                self.mot_folders.append(Path(folder))
                subfolders.clear()
                continue
            for file in (Path(folder, name) for name in names if not name.startswith(".")):
                if is_video(file):
                    self.videos.append(file)
                elif is_image(file):
                    self.images.append(file)
                elif file.suffix.lower() == ".csv" or is_frame_label(file):
                    self.label_files.add(file)
                elif is_clip_file(file):
                    self.clip_files.append(file)
                elif file.suffix.lower() in DOCUMENT_SUFFIXES:
                    self.documents.add(file)


def clips_in(source: str | Path) -> list[Clip]:
    """A video, or the videos and runs of numbered images in a folder."""
    path = Path(str(source)).absolute()
    if not path.exists():
        raise TemporalError(f"{source} does not exist. Give a video file, or a folder of videos or numbered images.")
    if not path.is_dir():
        return [FrameCache().open_video(path)]
    return check_any_clips(Sources.find(str(path)).all_clips(FrameCache()), source)


def check_any_clips(clips: list[Clip], source: str | Path) -> list[Clip]:
    if not clips:
        raise TemporalError(f"{source} holds no video and no numbered images. Give a video, or their folder.")
    return clips


def label_folder(folder: Path) -> Path:
    """`folder` with its last `images` or `videos` replaced by `labels`."""
    parts = list(folder.parts)
    for position in reversed(range(len(parts))):
        if parts[position] in _MEDIA_FOLDERS:
            return Path(*parts[:position], "labels", *parts[position + 1 :])
    return folder


def _is_clip_or_frame(path: Path) -> bool:
    return is_video(path) or is_image(path) or is_clip_file(path)


def _documents_in(folder: Path) -> list[Path]:
    files = (file for file in folder.glob("[!.]*") if file.suffix.lower() in DOCUMENT_SUFFIXES)
    return [file for file in files if file.is_file() and not is_clip_file(file)]


def _listed_path(line: str, list_file: Path) -> Path:
    path = Path(line.strip('"').replace("\\", "/"))
    return path.absolute() if path.exists() and not line.startswith("./") else list_file.parent / path
