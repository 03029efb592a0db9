"""A CSV for a clip: boxes as `frame,class,x,y,w,h`, or points as `frame,visibility,x,y`."""

import re
from collections import defaultdict
from pathlib import Path

from ..clips.clip import Clip
from ..clips.images import ImageClip, frame_number
from ..errors import TemporalError
from .annotations import Annotations, LabelContext, check_frame, pixel_box, point_box
from .table import Row, check_decimal_marks, parse_number, read_rows

_SPELLINGS = {
    "frame": ("frame", "frameid", "framenum", "framenumber", "frameindex", "frameidx"),
    "file": ("file", "filename", "image", "imagename"),
    "class": ("class", "classid", "classname", "cls", "label", "category"),
    "visibility": ("visibility", "visible", "ball"),
    "x": ("x", "xcoordinate"),
    "y": ("y", "ycoordinate"),
    "w": ("w", "width"),
    "h": ("h", "height"),
}
_COLUMN_OF = {spelling: column for column, spellings in _SPELLINGS.items() for spelling in spellings}
_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_MAX_NORMALISED = 1.5


def is_label_csv(path: Path) -> bool:
    return bool(read_rows(path, _is_header))


def read_csv(path: Path, clip: Clip, context: LabelContext) -> Annotations:
    """Frames count from 0. A row that is unseen, or has no coordinates, makes its frame background."""
    rows = read_rows(path, _is_header)
    if not rows:
        raise TemporalError(
            f"{path} has no header that names its columns. "
            "Start it with 'frame,class,x,y,w,h' for boxes or 'frame,visibility,x,y' for points."
        )
    columns = _columns(rows[0], context)
    rows = [row for row in rows[1:] if row.cells != rows[0].cells and not row.cells[0].startswith("#")]
    geometry = [name for name in "xywh" if name in columns]
    check_decimal_marks(rows, (columns[name] for name in geometry))

    boxes: dict[int, list[list[float]]] = defaultdict(list)
    objects = []
    for row in rows:
        if len(row.cells) > columns["count"]:
            raise TemporalError(
                f"{row.where} has {len(row.cells)} values under {columns['count']} column names. "
                "Name every column, and put quotes around values that hold the separator."
            )
        frame_boxes = boxes[_frame_of(row, columns, clip, context)]
        if _is_seen(row, columns):
            class_id = context.class_id(row.text(columns["class"]), row.where) if "class" in columns else 0
            objects.append((frame_boxes, row, class_id, [row.number(columns[name], name) for name in geometry]))

    points = "w" not in columns
    normalised = bool(objects) and all(max(values) <= _MAX_NORMALISED for *_, values in objects)
    if normalised and not points:
        raise TemporalError(f"{path} holds fractions of the frame. Give boxes as left, top, width, height in pixels.")
    height, width = clip.shape
    for frame_boxes, row, class_id, values in objects:
        if points:
            x, y = (values[0] * width, values[1] * height) if normalised else values
            box = point_box(class_id, x, y, clip.shape, context)
        else:
            box = pixel_box(class_id, values, clip.shape, row.where)
        if abs(box[1] - 0.5) > (1 + box[3]) / 2 or abs(box[2] - 0.5) > (1 + box[4]) / 2:
            raise TemporalError(
                f"{row.where}: the label lies outside the {width}x{height} frame of {clip.path.name}. "
                "Give coordinates for the video at that size."
            )
        frame_boxes.append(box)
    return Annotations.from_rows(boxes, points)


def _column_names(cells: list[str]) -> list[str | None]:
    return [_COLUMN_OF.get(re.sub(r"\(.*\)|[\W_]", "", cell.lower())) for cell in cells]


def _is_header(cells: list[str]) -> bool:
    names = set(_column_names(cells))
    return {"x", "y"} <= names and bool(names & {"frame", "file"})


def _frame_of(row: Row, columns: dict[str, int], clip: Clip, context: LabelContext) -> int:
    """A file name gives an image's own number. Any other number counts from 0, unless that would be a guess."""
    named = "file" in columns and (isinstance(clip, ImageClip) or "frame" not in columns)
    written = frame_number(Path(row.text(columns["file"]))) if named else row.frame(columns["frame"])
    if named and isinstance(clip, ImageClip):
        return check_frame(written, clip.numbers[0], clip.numbers, row.where, clip.path)
    if context.first_frame is None and (named or clip.numbers[0]):
        raise TemporalError(
            f"{row.where}: it is not certain which number the first frame of {clip.path} has here. "
            "Put 'first_frame: 0' or 'first_frame: 1' in the data YAML."
        )
    return check_frame(written, context.first_frame or 0, clip.numbers, row.where, clip.path)


def _columns(header: Row, context: LabelContext) -> dict[str, int]:
    """The position of each known column, and under 'count' how many columns there are."""
    names = _column_names(header.cells)
    columns = {name: position for position, name in enumerate(names) if name}
    if repeated := [name for name in columns if names.count(name) > 1]:
        raise TemporalError(f"{header.where}: two columns both mean '{repeated[0]}'. Remove or rename one.")
    if ("w" in columns) != ("h" in columns):
        raise TemporalError(f"{header.where}: a box needs both 'w' and 'h'. Add the missing column.")
    if "class" not in columns and len(context.names) > 1 and not context.single_cls:
        raise TemporalError(f"{header.where}: the data YAML has several classes. Add a 'class' column.")
    return {**columns, "count": len(names)}


def _is_seen(row: Row, columns: dict[str, int]) -> bool:
    x, y = row.text(columns["x"]), row.text(columns["y"])
    if not x and not y:
        return False
    if "visibility" not in columns:  # ball trackers then write an unseen point as 0,0 or -1,-1
        return "w" in columns or (parse_number(x), parse_number(y)) not in ((0, 0), (-1, -1))
    word = _WORDS.get(row.text(columns["visibility"]).lower())
    return (row.number(columns["visibility"], "the visibility") if word is None else word) > 0
