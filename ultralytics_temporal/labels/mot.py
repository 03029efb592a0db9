"""MOTChallenge ground truth: `frame, track, left, top, width, height, flag`, then more columns by edition.

MOT15 has ten columns, the last three a world position. MOT16, 17, 20 and CVAT have nine, the last two class and
visibility.
"""

from collections import defaultdict
from pathlib import Path

from ..clips.clip import Clip
from ..errors import TemporalError
from ..files import read_lines
from .annotations import Annotations, LabelContext, check_frame, pixel_box
from .table import Row, check_decimal_marks, parse_number, read_rows

_PEDESTRIAN = (1, -1)
_DISTRACTORS = range(2, 14)  # from people on vehicles to crowds
_BOX_COLUMNS = range(2, 6)


def read_mot(path: Path, clip: Clip, context: LabelContext) -> Annotations:
    """Frames count from 1. Ignored and distractor rows are dropped, and boxless frames in range are background."""
    rows = [row for row in read_rows(path, _is_row) if not row.cells[0].startswith("#")]
    if not rows:
        raise TemporalError(f"{path} has no rows. Write one 'frame,track,left,top,width,height,flag,...' for each box.")
    check_decimal_marks(rows, _BOX_COLUMNS)
    names_file = path.with_name("labels.txt")
    names = [line.strip() for line in read_lines(names_file) if line.strip()] if names_file.is_file() else None
    first = clip.numbers[0] or 1  # videos, and CVAT's images, count from 0

    boxes: dict[int, list[list[float]]] = defaultdict(list)
    for row in rows:
        if len(row.cells) != len(rows[0].cells) or len(row.cells) > 10:
            raise TemporalError(
                f"{row.where} has {len(row.cells)} values. Give every row the 9 or 10 columns of MOTChallenge, "
                "with a decimal point in numbers."
            )
        frame_boxes = boxes[check_frame(row.frame(0), first, clip.numbers, row.where, clip.path)]
        if (class_id := _class_id(row, names, context)) is not None:
            ltwh = [row.number(column, "a coordinate") for column in _BOX_COLUMNS]
            frame_boxes.append(pixel_box(class_id, ltwh, clip.shape, row.where))
    if not any(boxes.values()):
        raise TemporalError(
            f"{path}: every row is ignored (column 7 is 0) or a distractor (column 8 is not 1). "
            f"If the classes are your own, name them in {names_file}, one a line."
        )
    start, end = min(boxes), max(boxes)
    return Annotations.from_rows({number: boxes[number] for number in clip.numbers if start <= number <= end})


def _is_row(cells: list[str]) -> bool:
    return len(cells) >= 6 and parse_number(cells[0]) is not None


def _class_id(row: Row, names: list[str] | None, context: LabelContext) -> int | None:
    """The class of a row in the data YAML, or None for a row to drop."""
    if len(row.cells) > 6 and row.number(6, "the flag") == 0:
        return None
    value = row.number(7, "the class") if len(row.cells) in (8, 9) else _PEDESTRIAN[0]
    if value != (number := int(value)):
        raise TemporalError(f"{row.where}: {value} is no class. If it is a position, give all ten columns of MOT15.")
    if names is not None and 1 <= number <= len(names):
        return context.class_id(names[number - 1], row.where)
    if names is None and number in _PEDESTRIAN:
        people = [index for index, name in context.names.items() if name.lower() in ("person", "pedestrian")]
        if people or len(context.names) == 1 or context.single_cls:
            return people[0] if people else 0
    if names is None and number in _DISTRACTORS and (len(context.names) == 1 or context.single_cls):
        return None
    raise TemporalError(
        f"{row.where}: class {number} has no name, so it cannot be matched to the data YAML. "
        f"List the classes in {row.path.with_name('labels.txt')}, one a line, starting with class 1."
    )
