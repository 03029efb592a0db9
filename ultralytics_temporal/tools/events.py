"""`yolo-temporal events`: detections of an action, frame by frame, as one timed event each."""

import csv
import json
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from ultralytics.cfg import get_save_dir
from ultralytics.utils import LOGGER, TQDM
from ultralytics.utils.metrics import bbox_ioa

from ..clips.clip import ASSUMED_FPS, Clip
from ..clips.encode import write_video
from ..data.sources import clips_in
from ..errors import TemporalError, did_you_mean, is_whole, positive_number, whole_number
from ..files import atomic, write_text
from ..keys import check_arguments, listed
from ..labels.annotations import LabelContext
from ..model import YOLO
from .detections import check_finds_boxes, detections

type _Run = dict[int, np.ndarray]  # one event's detection in each of its frames


@dataclass(frozen=True)
class Event:
    """One action. `time` is that of the peak in seconds, if the clip has a rate; the box is the peak's, in pixels."""

    source: str
    name: str
    first: int
    peak: int
    last: int
    time: float | None
    score: float
    x: float
    y: float
    w: float
    h: float


def events(
    model: str | Path | YOLO | None = None,
    source: str | Path | None = None,
    classes: Any = None,
    gap: int = 2,
    min_frames: int = 2,
    overlap: float = 0.1,
    save_clips: bool = False,
    margin: float = 1.0,
    project: str | Path | None = None,
    name: str = "events",
    **kwargs: Any,
) -> list[Event]:
    """Find the events in a video or a folder of clips, and write them as `events.csv` and `events.json`.

    Args:
        classes: The action classes, by name or index. Default: all.
        gap: How many frames in a row may lack a detection within one event.
        min_frames: How many frames must have one.
        overlap: The share of the smaller box that two detections must have in common to be one event.
        save_clips: Also cut a video of each event, with `margin` seconds on either side.
        **kwargs: Arguments of `predict`, such as `conf` and `device`.
    """
    if not model or not source:
        raise TemporalError("events needs model=best.pt and source=video.mp4.")
    gap, min_frames = whole_number("gap", gap, minimum=0), whole_number("min_frames", min_frames)
    if overlap != 0 and positive_number("overlap", overlap) > 1:
        raise TemporalError(f"overlap={overlap} is a share of a box. Use a number from 0 to 1.")
    margin = margin if margin == 0 else positive_number("margin", margin)
    if kwargs.get("vid_stride", 1) != 1:
        raise TemporalError("An action lasts a few frames, so events looks at every one. Leave vid_stride out.")
    check_arguments(kwargs)
    clips = clips_in(source)
    yolo = check_finds_boxes(model if isinstance(model, YOLO) else YOLO(model))
    kwargs["classes"] = None if classes is None else [_class_id(each, yolo.names) for each in listed(classes)]
    folder = get_save_dir(SimpleNamespace(project=project, name=name, task="detect", mode="", exist_ok=False))

    found: list[tuple[Event, Clip]] = []
    for clip in clips:
        frames = TQDM(detections(yolo, clip, clip.numbers, **kwargs), total=len(clip.numbers), desc=clip.path.name)
        runs = [run for run in merge(frames, gap, overlap, clip.spacing) if len(run) >= min_frames]
        found += sorted(((_event(run, clip, yolo.names), clip) for run in runs), key=lambda pair: pair[0].peak)
    _write_tables([event for event, _ in found], folder)
    for index, (event, clip) in enumerate(TQDM(found, desc="Cutting clips") if save_clips else (), 1):
        _cut(clip, event, margin, folder / "clips" / f"{index:04d}_{clip.path.stem}_{event.peak}.mp4")
    LOGGER.info(f"{len(found)} events saved to {folder}")
    return [event for event, _ in found]


def merge(frames: Iterable[tuple[int, np.ndarray]], gap: int, overlap: float, spacing: int = 1) -> list[_Run]:
    """Chain each detection to the run of its class whose latest box it overlaps most, or start a run with it."""
    runs: list[_Run] = []
    recent: list[_Run] = []
    for number, rows in frames:
        recent = [run for run in recent if number - next(reversed(run)) <= (gap + 1) * spacing]
        for row in rows[np.argsort(-rows[:, 4])]:
            latest = ((run, next(reversed(run.values()))) for run in recent)
            shares = [(_shared(row, box), run) for run, box in latest if box[5] == row[5]]
            share, run = max(shares, key=lambda pair: pair[0], default=(-1, {}))
            if share < overlap:
                runs.append(run := {})
                recent.append(run)
            run.setdefault(number, row)  # a weaker box on the same action in the same frame adds nothing
    return runs


def _shared(first: np.ndarray, second: np.ndarray) -> float:
    boxes = np.stack([first[:4], second[:4]])
    shares = bbox_ioa(boxes, boxes)
    return max(shares[0, 1], shares[1, 0])


def _event(run: _Run, clip: Clip, names: Mapping[int, str]) -> Event:
    """An action is labelled on its key frame and the two beside it, so its peak is where three frames score most."""

    def with_neighbours(number: int) -> tuple[float, float]:
        return sum(run[n][4] for n in (number - clip.spacing, number, number + clip.spacing) if n in run), run[number][
            4
        ]

    peak = max(run, key=with_neighbours)
    left, top, right, bottom, score, class_id = run[peak].tolist()
    box = (round(value, 1) for value in (left, top, right - left, bottom - top))
    seconds = clip.second_of(peak)
    time = None if seconds is None else round(seconds, 3)
    return Event(str(clip.path), names[int(class_id)], min(run), peak, max(run), time, round(score, 4), *box)


def _class_id(wanted: Any, names: Mapping[int, str]) -> int:
    index = wanted if is_whole(wanted) else LabelContext(names).index_of(str(wanted))
    if index is None or index not in names:
        raise TemporalError(
            f"classes={wanted!r} is not a class of the model, whose names are {dict(names)}."
            f"{did_you_mean(wanted, names.values())}"
        )
    return index


def _write_tables(found: list[Event], folder: Path) -> None:
    columns = ["class" if column.name == "name" else column.name for column in fields(Event)]
    records = [dict(zip(columns, astuple(event), strict=True)) for event in found]
    write_text(folder / "events.json", json.dumps(records, indent=1))
    with atomic(folder / "events.csv") as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([columns, *(map(_as_cell, astuple(event)) for event in found)])


def _as_cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def _cut(clip: Clip, event: Event, margin: float, file: Path) -> None:
    fps = clip.fps or ASSUMED_FPS
    numbers = clip.between(event.first - round(margin * fps), event.last + round(margin * fps))
    height, width = (side // 2 * 2 for side in clip.shape)  # H.264 takes even sides only
    frames = (np.ascontiguousarray(frame[:height, :width]) for frame in clip.read(numbers))
    write_video(file, frames, fps / clip.spacing, preset="veryfast")
