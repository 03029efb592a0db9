"""YOLO text files, one a frame: for numbered images, or numbered by frame in a folder beside a video."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from ultralytics.utils import YAML

from ..clips.clip import Clip
from ..errors import TemporalError
from ..files import read_lines
from .annotations import Annotations, LabelContext, check_frame
from .table import Row

_NUMBERED = re.compile(r"(.*?)([0-9]+)")
_COLUMNS = {
    "detect": "x_centre y_centre width height",
    "segment": "x1 y1 x2 y2 x3 y3 ...",
    "obb": "x1 y1 x2 y2 x3 y3 x4 y4",
    "pose": "x_centre y_centre width height', then the keypoints of 'kpt_shape",
}
_TOLERANCE = 0.01  # as in stock


def is_frame_label(file: Path) -> bool:
    return file.suffix.lower() == ".txt" and bool(_NUMBERED.fullmatch(file.stem))


def name_prefix(file: Path) -> str:
    """A file's stem without the number that it ends in."""
    return file.stem.rstrip("0123456789")


def read_label_files(files: Mapping[int, Path], context: LabelContext) -> Annotations:
    """Read one file for each frame number. An empty file makes its frame background."""
    return Annotations.from_rows({number: _read_boxes(file, context) for number, file in files.items()})


def read_video_label_files(files: Iterable[Path], clip: Clip, context: LabelContext) -> Annotations:
    """Read the label files of a video, whose names say which frame they belong to."""
    by_frame: dict[int, Path] = {}
    for file in files:
        prefix, digits = _NUMBERED.findall(file.stem)[0]
        first = _first_frame(file, prefix, clip) if context.first_frame is None else context.first_frame
        number = check_frame(int(digits), first, clip.numbers, str(file), clip.path)
        if by_frame.setdefault(number, file) != file:
            raise TemporalError(f"{by_frame[number]} and {file} label the same frame. Keep one of them.")
    export = _export_root(next(iter(by_frame.values())).parent) if by_frame else None
    if export is None:
        return read_label_files(by_frame, context)
    listed = [re.search(r"frame_(\d+)\.", line) for file in export.glob("*.txt") for line in read_lines(file)]
    empty: dict[int, list[list[float]]] = {
        check_frame(int(name[1]), 0, clip.numbers, str(export), clip.path): [] for name in listed if name
    }
    context = replace(context, exported_names=_exported_names(export))
    return Annotations.from_rows(empty | {number: _read_boxes(file, context) for number, file in by_frame.items()})


def format_rows(boxes: np.ndarray, outlines: Sequence[np.ndarray], context: LabelContext) -> str:
    """The text file that reads as these rows of `Annotations`."""
    lines = []
    for row, (class_id, *values) in enumerate(boxes):
        if context.task == "pose":
            values += [*outlines[row].reshape(-1, 3)[:, : context.keypoint_shape[1]].ravel()]
        elif outlines:
            values = [*outlines[row]]
        lines.append(" ".join([str(int(class_id)), *(f"{value:.6g}" for value in values)]) + "\n")
    return "".join(lines)


def _export_root(folder: Path) -> Path | None:
    """The root of the CVAT export whose labels are in `folder`. It lists every frame, and has its own class order."""
    if folder.match("obj_*_data"):
        return folder.parent
    root = folder.parent.parent
    return root if folder.parent.name == "labels" and (root / f"{folder.name}.txt").is_file() else None


def _exported_names(export: Path) -> tuple[str, ...]:
    if (export / "obj.names").is_file():
        return tuple(line.strip() for line in read_lines(export / "obj.names") if line.strip())
    names = YAML.load(export / "data.yaml").get("names", ()) if (export / "data.yaml").is_file() else ()
    return tuple(map(str, (names[key] for key in sorted(names)) if isinstance(names, dict) else names))


def _first_frame(file: Path, prefix: str, clip: Clip) -> int:
    from_zero = prefix.lower() in ("", "frame_")
    from_one = prefix.lower() == f"{clip.path.stem.lower()}_"
    if from_zero == from_one:
        raise TemporalError(
            f"{file}: its name does not say whether frames count from 0 or from 1. "
            "Put 'first_frame: 0' or 'first_frame: 1' in the data YAML."
        )
    return int(from_one)


def _read_boxes(file: Path, context: LabelContext) -> list[list[float]]:
    rows = (Row(file, number, _cells(line)) for number, line in enumerate(read_lines(file), 1))
    return [_box(row, context) for row in rows if row.cells]


def _cells(line: str) -> list[str]:
    cells = [cell.rstrip(",") for cell in line.partition("#")[0].replace(";", " ").split()]
    return list(filter(None, cells[0].split(",") if len(cells) == 1 else cells))


def _box(row: Row, context: LabelContext) -> list[float]:
    """Class and box, then the outline if the task has one."""
    values = [row.number(column, "a coordinate") for column in range(1, len(row.cells))]
    count, dimensions = context.keypoint_shape
    is_pose, is_polygon = len(values) == 4 + count * dimensions, len(values) >= 6 and len(values) % 2 == 0
    # After the box, `save_txt` may write a score, a track number, or both.
    is_box = len(values) in (4, 5) or (len(values) == 6 and row.cells[-1].isdecimal() and values[-1] >= 1)
    outline = []
    if context.task == "pose" and is_pose:
        box, keypoints = values[:4], [values[at : at + dimensions] for at in range(4, len(values), dimensions)]
        outline = [value for x, y, *seen in keypoints for value in (x, y, *(seen or [float(min(x, y) >= 0)]))]
        values = box + [max(value, 0) for keypoint in keypoints for value in keypoint[:2]]
    elif context.task == "detect" and (is_box or is_pose):
        values = box = values[:4]
    elif is_polygon and context.task != "pose":
        xs, ys = values[::2], values[1::2]
        box = [(min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2, max(xs) - min(xs), max(ys) - min(ys)]
        outline = [] if context.task == "detect" else values
    else:
        raise TemporalError(f"{row.where} has {len(row.cells)} values. Write 'class {_COLUMNS[context.task]}'.")
    if min(values) < -_TOLERANCE or max(values) > 1 + _TOLERANCE:
        raise TemporalError(f"{row.where} has a value outside 0 to 1. Divide pixels by the frame's width and height.")
    name = row.cells[0]
    if name.isdecimal() and int(name) < len(context.exported_names):
        name = context.exported_names[int(name)]
    return [context.class_id(name, row.where), *box, *outline]
