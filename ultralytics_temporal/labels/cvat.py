"""CVAT for video 1.1 XML: task, job and project exports.

Frame numbers are those of the video, whatever the task's start frame and step. In a project export they run on from
one task to the next within a subset.
"""

from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from ..clips.clip import LOGGER, Clip
from ..errors import TemporalError
from .annotations import Annotations, LabelContext, check_frame, point_box
from .track import Entry, polygon_row, turned_corners

_LINE = "line number"  # not a valid attribute name, so it hides none


def read_cvat(path: Path) -> list[Entry]:
    root = _parse(path)
    if root.find("image") is not None:
        raise TemporalError(f"{path} is a 'CVAT for images' export. Export the task as 'CVAT for video'.")
    tasks = root.findall("meta/project/tasks/task")
    tracks = defaultdict(list)
    for track in root.findall("track"):
        tracks[track.get("task_id") if tasks else None].append(track)
    entries, offsets = [], Counter[str]()
    for task in tasks or [*root.findall("meta/task"), *root.findall("meta/job"), Element("task")][:1]:
        step = int(task.findtext("frame_filter", "").partition("=")[2] or 1)
        subset, size = (
            task.findtext("subset", ""),
            task.find("original_size") if tasks else root.find(".//original_size"),
        )
        names = task.findtext("source"), root.findtext("meta/source"), task.findtext("name")
        read = partial(_read, path, tracks[task.findtext("id") if tasks else None], offsets[subset], step, size)
        entries.append(Entry(path, tuple(filter(None, names)), read))
        offsets[subset] += int(task.findtext("start_frame") or 0) + step * int(task.findtext("size") or 0)
    return entries


def _read(
    path: Path, tracks: list[Element], offset: int, step: int, size: Element | None, clip: Clip, context: LabelContext
) -> Annotations:
    shape = _labelled_shape(path, size, clip)
    rows: dict[int, list[list[float]]] = defaultdict(list)
    used, skipped = set(), Counter[str]()
    for track in tracks:
        for element in track.findall("*[@frame]"):
            where, label = f"{path}, line {element.get(_LINE)}", track.get("label", "")
            try:
                number = int(element.attrib["frame"]) - offset
                points = None if element.get("outside") == "1" else _points(element)
            except (KeyError, ValueError) as error:
                raise TemporalError(f"{where}: the {element.tag} cannot be read ({error}). Export it again.") from error
            if points is None and number >= clip.numbers[-1] + 1:
                continue  # the marker that ends a track on the last frame
            frame_rows = rows[check_frame(number, clip.numbers[0], clip.numbers, where, clip.path)]
            if points is None:
                continue
            if len(points) == 1 and context.task == "detect":
                x, y = points[0] * clip.shape[::-1] / shape[::-1]
                frame_rows.append(point_box(context.class_id(label, where), x, y, clip.shape, context))
            elif len(points) > 2 and element.tag != "points":
                frame_rows.append(polygon_row(context.class_id(label, where), points, shape, context))
            else:
                skipped[f"{element.tag} '{label}'"] += 1
                continue
            used.add(element.tag)
    if skipped:
        shapes = ", ".join(f"{name} ({count})" for name, count in skipped.items())
        LOGGER.warning(f"{path}: these shapes cannot be trained on and are left out: {shapes}")
    annotated = range(min(rows), max(rows) + 1, step) if rows else ()
    return Annotations.from_rows(
        {number: [] for number in annotated if number in clip.numbers} | rows, used == {"points"}
    )


def _points(element: Element) -> np.ndarray:
    """The outline of a shape in pixels; empty for one that has none that can be used."""
    points = np.zeros((0, 2))
    if element.tag in ("box", "ellipse"):
        keys = ("xtl", "ytl", "xbr", "ybr") if element.tag == "box" else ("cx", "cy", "rx", "ry")
        first, second = np.asarray_chkfinite([element.attrib[key] for key in keys], float).reshape(2, 2)
        low, high = (first, second) if element.tag == "box" else (first - second, first + second)
        points = turned_corners([*low, *(high - low)], float(element.get("rotation", 0)), (low + high) / 2)
    elif element.tag in ("polygon", "points"):
        points = np.array([point.split(",") for point in element.attrib["points"].split(";")], float).reshape(-1, 2)
    return np.asarray_chkfinite(points)


def _labelled_shape(path: Path, size: Element | None, clip: Clip) -> tuple[int, int]:
    """The frame size that the coordinates refer to. A resized copy of the video will do; a turned one will not."""
    if size is None:
        return clip.shape
    height, width = int(size.findtext("height", "")), int(size.findtext("width", ""))
    if abs(width * clip.shape[0] - height * clip.shape[1]) > 0.02 * height * clip.shape[1]:
        raise TemporalError(
            f"{path} labels frames of {width}x{height}, but {clip.path.name} is {clip.shape[1]}x{clip.shape[0]} "
            "upright. Use the video that was uploaded to CVAT."
        )
    return height, width


def _parse(path: Path) -> Element:
    """The tree, with each element's line. A DOCTYPE is refused, since only it can define entities to expand."""
    parser, builder = expat.ParserCreate(), TreeBuilder()

    def refuse_doctype(*_: object) -> None:
        raise TemporalError(f"{path}, line {parser.CurrentLineNumber}: CVAT writes no DOCTYPE or entity. Remove it.")

    parser.StartDoctypeDeclHandler = refuse_doctype
    parser.StartElementHandler = lambda tag, keys: builder.start(tag, {**keys, _LINE: str(parser.CurrentLineNumber)})
    parser.EndElementHandler, parser.CharacterDataHandler = builder.end, builder.data
    try:
        with path.open("rb") as file:
            parser.ParseFile(file)
    except expat.ExpatError as error:
        raise TemporalError(f"{path} is not whole XML ({error}). Export it again.") from error
    return builder.close()
