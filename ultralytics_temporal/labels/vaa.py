"""A project of VAA, the volleyball annotation tool. Frames count from 0."""

from functools import partial
from pathlib import Path
from typing import Any

from ..clips.clip import LOGGER, Clip
from .annotations import Annotations, LabelContext, check_frame, point_box
from .track import Entry


def read_vaa(path: Path, project: dict[str, Any]) -> list[Entry]:
    return [Entry(path, (project.get("video_path") or "",), partial(_read, path, project))]


def _read(path: Path, project: dict[str, Any], clip: Clip, context: LabelContext) -> Annotations:
    """The boxes; or the ball's track, if the ball is the only class. The two cover different frames."""
    boxes, ball = project["annotations"]["yolo_boxes"], project.get("ball_data")
    names = project["annotations"].get("box_classes", {})
    rows: dict[int, list[list[float]]] = {}

    def rows_of(frame: Any) -> list[list[float]]:
        return rows.setdefault(check_frame(int(frame), 0, clip.numbers, str(path), clip.path), [])

    if ball and [name.casefold() for name in context.names.values()] == ["ball"]:
        for frame, visible, x, y in ball:
            rows_of(frame).extend([point_box(0, x, y, clip.shape, context)] if visible else [])
        return Annotations.from_rows(rows, points=True)
    if ball:
        LOGGER.warning(f"{path}: ball_data is left out. To train on it, use 'names: [ball]'.")
    for frame, of_frame in boxes.items():
        frame_rows = rows_of(frame)
        for class_id, x, y, width, height in of_frame.values():
            name = names.get(str(int(class_id)), str(int(class_id)))
            frame_rows.append([context.class_id(name, f"{path}, frame {frame}"), *map(float, (x, y, width, height))])
    return Annotations.from_rows(rows)
