"""The labeller's own format: a JSON file that holds one clip's labels and names the clip. See `docs/labelling.md`."""

import json
import math
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..clips.clip import Clip
from ..errors import TemporalError, is_whole
from ..files import located, read_lines, write_text
from .annotations import Annotations, LabelContext, pixel_box, point_box
from .malformed import reported

SUFFIX = ".labels.json"
FORMAT_VERSION = 1
_EXTENT = ("frame_count", "width", "height", "bytes")
_FIELDS = {"version", "source", *_EXTENT, "segments", "frames"}
type Label = dict[str, Any]  # class, x and y; for a box also w and h; and the editor's track, interpolated and action
type Segment = dict[str, Any]  # name, first and last


def is_clip_file(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIX)


@dataclass(frozen=True)
class ClipFile:
    """A clip's labels as they are stored, in pixels and with classes by name.

    Attributes:
        source: The video, or the clip's first image.
        extent: The clip's frame count, width and height and the size of `source`, by which another clip is noticed.
        frames: The labels of each labelled frame. An empty list is a background frame.
    """

    path: Path
    source: Path
    extent: tuple[int, ...]
    frames: Mapping[int, list[Label]]
    segments: list[Segment] = field(default_factory=list)
    _lines: dict[int, str] = field(default_factory=dict, repr=False)  # so that a save encodes only what was edited

    @classmethod
    def of(cls, path: Path, clip: Clip, annotations: Annotations, names: Mapping[int, str]) -> Self:
        """A new file with the labels that another format gave."""
        frames = {
            number: [_label_of(row, clip.shape, names, annotations.points) for row in rows]
            for number, rows in annotations.frames.items()
        }
        return cls(path, located(clip.path), extent_of(clip), frames)

    @classmethod
    def load(cls, path: Path) -> ClipFile:
        with reported(path, "Correct it, or restore it"):
            stored = json.loads("\n".join(read_lines(path)), object_pairs_hook=_without_repeats)
            if stored["version"] > FORMAT_VERSION:
                raise TemporalError(
                    f"{path} is of format version {stored['version']}, and this release reads up to {FORMAT_VERSION}. "
                    "Upgrade ultralytics_temporal."
                )
            if unknown := stored.keys() - _FIELDS:
                raise TemporalError(f"{path} has a field '{min(unknown)}', which saving would lose. Remove it.")
            source = located(path.resolve().parent / stored["source"])
            empty = cls(path, source, tuple(int(stored[key]) for key in _EXTENT), {})
            frames = _without_repeats([(int(number), labels) for number, labels in stored["frames"].items()])
            return empty.changed(frames, stored["segments"])

    def changed(self, frames: Mapping[int, list[Label] | None], segments: list[Segment] | None = None) -> ClipFile:
        """A copy with these frames replaced. A frame given as None becomes unlabelled."""
        kept, lines = dict(self.frames), dict(self._lines)
        for number, labels in frames.items():
            kept.pop(number, None)
            lines.pop(number, None)
            if labels is not None:
                kept[number] = self._checked_labels(number, labels)
        segments = self.segments if segments is None else [self._checked_segment(each) for each in segments]
        return replace(self, frames=kept, segments=segments, _lines=lines)

    def save(self) -> None:
        """Write the whole file, a line for each frame, and return once it is on the disk."""
        for number in self.frames.keys() - self._lines.keys():
            self._lines[number] = f'  "{number}": {json.dumps(self.frames[number])}'
        folder = self.path.resolve().parent
        source = os.path.relpath(self.source, folder) if self.source.drive == folder.drive else self.source
        head = {"version": FORMAT_VERSION, "source": Path(source).as_posix()}
        head |= {**dict(zip(_EXTENT, self.extent, strict=True)), "segments": self.segments}
        fields = "".join(f' "{key}": {json.dumps(value)},\n' for key, value in head.items())
        frames = ",\n".join(map(self._lines.__getitem__, sorted(self.frames)))
        write_text(self.path, f'{{\n{fields} "frames": {{\n{frames}\n }}\n}}\n', durable=True)

    def check_fits(self, clip: Clip) -> None:
        if self.extent != extent_of(clip):
            was, now = ("{} frames of {}x{} in {} bytes".format(*extent) for extent in (self.extent, extent_of(clip)))
            raise TemporalError(
                f"{self.path} was made for {was}, but {clip.path} has {now}, so its labels may not fit. "
                "Restore the clip that was labelled or, if this is the same frame for frame, correct those fields."
            )
        if absent := self.frames.keys() - set(clip.numbers):
            raise TemporalError(f"{self.path} labels frame {min(absent)}, which {clip.path} lacks. Remove that entry.")

    def annotations(self, clip: Clip, context: LabelContext) -> Annotations:
        """The labels as training takes them."""
        self.check_fits(clip)

        def row(label: Label, where: str) -> list[float]:
            class_id = context.class_id(label["class"], where)
            if is_point(label):
                return point_box(class_id, label["x"], label["y"], clip.shape, context)
            return pixel_box(class_id, [label[key] for key in "xywh"], clip.shape, where)

        rows = {n: [row(label, f"{self.path}, frame {n}") for label in labels] for n, labels in self.frames.items()}
        kinds = {is_point(label) for labels in self.frames.values() for label in labels}
        return Annotations.from_rows(rows, points=kinds == {True})

    def _checked_labels(self, number: int, labels: Any) -> list[Label]:
        if not isinstance(labels, list) or not all(map(_is_label, labels)):
            raise TemporalError(
                f"{self.path}, frame {number}: {json.dumps(labels)[:200]} is not a list of labels. Give each a class "
                "in quotes, the numbers x and y without quotes and, for a box, w and h above 0."
            )
        return labels

    def _checked_segment(self, segment: Any) -> Segment:
        match segment:
            case {"name": str(), "first": first, "last": last} if is_whole(first) and is_whole(last) and first <= last:
                return segment
        raise TemporalError(
            f"{self.path}: {json.dumps(segment)[:200]} is not a segment. "
            "Give it a name, and whole numbers as first and last."
        )


def by_source(files: Iterable[ClipFile]) -> dict[Path, ClipFile]:
    found: dict[Path, ClipFile] = {}
    for file in files:
        if (other := found.setdefault(file.source, file)) is not file:
            raise TemporalError(f"{file.source} has two sets of labels, in {other.path} and {file.path}. Keep one.")
    return found


def extent_of(clip: Clip) -> tuple[int, ...]:
    return len(clip.numbers), *clip.shape[::-1], clip.path.stat().st_size


def is_point(label: Label) -> bool:
    return "w" not in label


def new_label(name: str, centre: Any, size: Any = None) -> Label:
    """A box or, with no size, a point, from pixels."""
    values = centre if size is None else [centre[0] - size[0] / 2, centre[1] - size[1] / 2, *np.maximum(size, 0.01)]
    return {"class": name, **{key: round(float(value), 2) for key, value in zip("xywh", values, strict=False)}}


def _label_of(row: np.ndarray, shape: tuple[int, int], names: Mapping[int, str], point: bool) -> Label:
    class_id, x, y, width, height = row.tolist()
    size = None if point else (width * shape[1], height * shape[0])
    return new_label(names[int(class_id)], (x * shape[1], y * shape[0]), size)


def _is_label(label: Any) -> bool:
    if not isinstance(label, dict) or not isinstance(label.get("class"), str):
        return False
    numbers = [label.get(key, math.nan) for key in ("xywh" if "w" in label or "h" in label else "xy")]
    finite = all(type(number) in (int, float) and abs(number) < math.inf for number in numbers)
    return finite and all(side > 0 for side in numbers[2:])


def _without_repeats(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    """JSON lets a later entry hide an earlier one, which after a merge by hand would lose labels."""
    entries = dict(pairs)
    if len(entries) < len(pairs):
        raise ValueError(f"{Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is there twice")
    return entries
