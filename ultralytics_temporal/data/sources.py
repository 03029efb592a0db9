"""Sorting the files under a split's folders and list files into videos, images, MOT sequences and labels."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..clips.decode import is_video
from ..clips.images import is_image
from ..errors import TemporalError
from ..files import natural_key, read_lines
from ..labels.csv_file import is_label_csv
from ..labels.yolo_text import is_frame_label

_MEDIA_FOLDERS = ("images", "videos")


@dataclass
class Sources:
    """The files of one split, found by name alone."""

    videos: list[Path] = field(default_factory=list)
    images: list[Path] = field(default_factory=list)
    listed_images: set[Path] = field(default_factory=set)
    mot_folders: list[Path] = field(default_factory=list)
    missing: dict[Path, str] = field(default_factory=dict)  # with who named each
    label_files: set[Path] = field(default_factory=set)  # each must turn out to have a clip

    @classmethod
    def find(cls, entries: str | Sequence[str]) -> Sources:
        sources = cls()
        for entry in map(Path, [entries] if isinstance(entries, str) else entries):
            if entry.is_file() and not is_video(entry) and not is_image(entry):
                for line in filter(None, map(str.strip, read_lines(entry))):
                    path = _listed_path(line, entry)
                    if path.is_dir() or is_video(path) or is_image(path):  # as in stock, other lines are passed over
                        sources._add(path, str(entry))
            else:
                sources._add(entry, "The data YAML")
        sources.videos = sorted(set(sources.videos), key=natural_key)
        sources.mot_folders = sorted(set(sources.mot_folders), key=natural_key)
        return sources

    @property
    def holds_clips(self) -> bool:
        """Whether this is video or MOT data, rather than an image data set with a stray video in it."""
        if self.mot_folders or any(map(is_video, self.missing)):
            return True
        if self.images or self.listed_images:
            return any(map(self.labels_of, self.videos))
        return bool(self.videos or self.label_files)

    def labels_of(self, video: Path) -> list[Path]:
        """A video's label file, or its YOLO text files. Those that lie with images belong to the images."""
        beside = self._csv_files.get((video.parent, video.stem.casefold()), [])
        folders = {video.parent, video.parent / "labels", label_folder(video.parent)}
        files = [file for folder in folders for file in (folder / video.stem).rglob("[!.]*")]
        numbered = [] if any(map(is_image, files)) else sorted(filter(is_frame_label, files))
        if len(beside) + bool(numbered) > 1:
            other = numbered[0].parent if numbered else beside[1]
            raise TemporalError(f"{video} has two sets of labels, {beside[0].name} and {other}. Move one away.")
        return beside or numbered

    def unclaimed(self, claimed: set[Path]) -> list[Path]:
        """Files that hold labels for a frame or a video that is not there."""
        return sorted(filter(_holds_labels, self.label_files - claimed), key=natural_key)

    @cached_property
    def _csv_files(self) -> dict[tuple[Path, str], list[Path]]:
        by_stem: dict[tuple[Path, str], list[Path]] = {}
        for folder in {video.parent for video in self.videos}:
            for file in folder.glob("*.[cC][sS][vV]"):
                by_stem.setdefault((folder, file.stem.casefold()), []).append(file)
        return by_stem

    def _add(self, path: Path, named_by: str) -> None:
        if path.is_dir():
            self._walk(path)
            if path.name in _MEDIA_FOLDERS or path.parent.name in _MEDIA_FOLDERS:
                self.label_files.update(filter(is_frame_label, label_folder(path).rglob("[!.]*")))
        elif not path.is_file():
            self.missing[path] = named_by
        elif is_video(path):
            self.videos.append(path)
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


def label_folder(folder: Path) -> Path:
    """`folder` with its last `images` or `videos` replaced by `labels`."""
    parts = list(folder.parts)
    for position in reversed(range(len(parts))):
        if parts[position] in _MEDIA_FOLDERS:
            return Path(*parts[:position], "labels", *parts[position + 1 :])
    return folder


def _listed_path(line: str, list_file: Path) -> Path:
    path = Path(line.strip('"').replace("\\", "/"))
    return path.absolute() if path.exists() and not line.startswith("./") else list_file.parent / path


def _holds_labels(file: Path) -> bool:
    if file.suffix.lower() == ".csv":
        return is_label_csv(file)
    words = file.read_bytes()[:200].split()[:5]
    return len(words) == 5 and all(word.replace(b".", b"").isdigit() for word in words)
