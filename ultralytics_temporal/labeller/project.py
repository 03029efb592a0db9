"""A label project: a folder with a data YAML and a file of labels for each clip. The clips stay where they are."""

import hashlib
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from ultralytics.utils import LOGGER, YAML

from ..clips.clip import Clip, version_of
from ..errors import TemporalError
from ..files import atomic, located
from ..labels.annotations import LabelContext
from ..labels.clip_file import SUFFIX, ClipFile, Label, Segment, by_source, extent_of, is_point
from .chosen import Chosen

_HOLD_OUT = {"val_fraction": 0.2, "split_by": "auto"}


class ConflictError(TemporalError):
    """An edit was made on labels that have changed since."""


@dataclass(frozen=True)
class Part:
    """Some of a clip's labels, as they are before or after an edit. A frame that is None is unlabelled."""

    frames: dict[int, list[Label] | None]
    segments: list[Segment] | None = None


class OpenClip:
    """A clip and its file of labels, which is read again if anything else has written it."""

    def __init__(self, clip: Clip, name: str, file: ClipFile) -> None:
        file.check_fits(clip)
        self.clip, self.name = clip, name
        # A page that outlives its server must not take another clip, or another project's, for its own.
        self.id = hashlib.sha256(os.fsencode(f"{file.path.resolve()}\0{file.source}")).hexdigest()[:16]
        self._file, self._version = file, version_of([file.path])
        self._lock = threading.RLock()

    @property
    def file(self) -> ClipFile:
        with self._lock:
            if self._version != (version := version_of([self._file.path])):
                self._file, self._version = ClipFile.load(self._file.path), version
            return self._file

    def edit(self, before: Part, after: Part) -> None:
        """Save `after`, provided that the labels it replaces are `before`. The same edit twice does no harm."""
        with self._lock:
            file = self.file
            for number, labels in after.frames.items():
                self.check_has(number)
                if file.frames.get(number) not in (before.frames.get(number), labels):
                    raise ConflictError(f"Frame {number} was changed in another tab or program.")
            if after.segments is not None and file.segments not in (before.segments, after.segments):
                raise ConflictError("The segments were changed in another tab or program.")
            file = file.changed(after.frames, after.segments)
            file.save()
            self._file, self._version = file, version_of([file.path])

    def check_has(self, number: int) -> None:
        if not self.clip.between(number, number):
            raise TemporalError(f"{self.name} has no frame {number}.")


class Project:
    """Opens the project in `folder`, and gives each chosen clip that is new to it a file."""

    def __init__(self, folder: Path, chosen: Chosen, names: list[str], default_names: list[str]) -> None:
        self.folder, self.data_file = folder, folder / "data.yaml"
        stored = YAML.load(self.data_file) if self.data_file.is_file() else {}
        self.names = _joined(stored.get("names", []), chosen.names, names) or _joined(default_names)
        if not self.names:
            raise TemporalError("label needs the classes. Give names=[ball], or a trained model=best.pt.")
        data: dict[str, Any] = chosen.data_keys | stored | {"names": self.names}
        self._names_in_source = names or self.names  # which YOLO text files give by their place
        self.context = LabelContext(dict(enumerate(self.names)), point_size=data.get("point_size"))
        files = by_source(map(ClipFile.load, clip_files_in(folder)))
        clips = [OpenClip(clip, chosen.name_of(clip), self._file_for(clip, chosen, files)) for clip in chosen.clips]
        self.clips = {clip.id: clip for clip in clips}
        for clip in clips:
            clip.file.annotations(clip.clip, self.context)  # refuses a class that is not among the names
        if (data := self._splits() | data) != stored:
            with atomic(self.data_file) as scratch:
                YAML.save(scratch, data)

    def check_classes(self, part: Part) -> None:
        for number, labels in part.frames.items():
            for label in labels or ():
                self.context.class_id(str(label.get("class")), f"Frame {number}")

    def labelled_frames(self) -> list[list[Label]]:
        """The labels of each frame that training would read, whether or not its clip is open."""
        return [labels for path in clip_files_in(self.folder) for labels in ClipFile.load(path).frames.values()]

    def point_classes(self) -> set[str]:
        """The classes that are labelled by points alone."""
        frames = (labels for clip in self.clips.values() for labels in clip.file.frames.values())
        kinds = {(label["class"], is_point(label)) for labels in frames for label in labels}
        return {name for name, _ in kinds if (name, False) not in kinds}

    def _file_for(self, clip: Clip, chosen: Chosen, files: dict[Path, ClipFile]) -> ClipFile:
        source = located(clip.path)
        if source in files:
            return files[source]
        if moved := _moved(clip, chosen, files):
            file = replace(files.pop(moved.source), source=source)
            LOGGER.info(f"{moved.source} is gone, so {file.path} now labels {source}")
        else:
            path = next(path for path in self._paths_for(clip, chosen.split_of[clip]) if not path.exists())
            file = chosen.copy_of_labels(clip, path, self._names_in_source)
            if file.frames:
                LOGGER.info(f"Copied the {len(file.frames)} labelled frames of {clip.path} to {path}")
        file.save()
        return file

    def _paths_for(self, clip: Clip, split: str) -> Iterator[Path]:
        return (self.folder / split / f"{clip.path.stem}{f'-{n}' * (n > 1)}{SUFFIX}" for n in count(1))

    def _splits(self) -> dict[str, Any]:
        splits: dict[str, Any] = {split: split for split in ("val", "test") if (self.folder / split).is_dir()}
        return {"train": "train"} | splits | ({} if "val" in splits else _HOLD_OUT)


def clip_files_in(folder: Path) -> list[Path]:
    return sorted(folder.rglob(f"[!.]*{SUFFIX}"))


def _joined(*lists: Sequence[Any] | Mapping[int, Any]) -> list[str]:
    """Each class once, in the order of its first mention, so that adding some renumbers none."""
    names: dict[str, str] = {}
    for each in lists:
        for name in map(str, each.values() if isinstance(each, Mapping) else each):
            names.setdefault(name.casefold(), name)
    return list(names.values())


def _moved(clip: Clip, chosen: Chosen, files: dict[Path, ClipFile]) -> ClipFile | None:
    """The file of a clip that has the same name and extent, and is no longer where it was."""
    mark = clip.path.name, extent_of(clip)
    lost = [file for file in files.values() if (file.source.name, file.extent) == mark and not file.source.exists()]
    if not lost:
        return None
    new = (each for each in chosen.clips if located(each.path) not in files)
    if len(lost) > 1 or sum((each.path.name, extent_of(each)) == mark for each in new) > 1:
        raise TemporalError(
            f"{lost[0].path} labels {lost[0].source}, which is gone, and several clips or label files are like it. "
            'Write the clip\'s new path as "source" in that file.'
        )
    return lost[0]
