"""`yolo-temporal check`: what a data set holds, and what in it would silently spoil training."""

import shlex
from collections import Counter
from itertools import combinations, pairwise
from pathlib import Path
from statistics import median
from types import SimpleNamespace
from typing import Any

import numpy as np
from ultralytics.cfg import get_cfg, get_save_dir
from ultralytics.utils import LOGGER, TQDM

from ..data.advice import advised_keys, object_share
from ..data.auto_step import choose_step, speeds_from_labels
from ..data.corpus import SPLITS, Corpus
from ..data.dataset import TemporalDataset
from ..data.labelled import LabelledClip
from ..data.leaks import find_leaks
from ..data.survey import Survey, Surveyed, label_lag, survey
from ..engine.plots import draw_windows
from ..errors import TemporalError, one_of
from ..keys import Options
from ..labels.annotations import TASKS
from ..window import Window
from .check_report import ClipRow, Report

_MOVING_CAMERA = 0.001  # of the width, a frame
_MODEL_SUFFIXES = {"detect": "", "segment": "-seg", "pose": "-pose", "obb": "-obb"}
_NO_AUGMENTATION = dict.fromkeys(("mosaic", "scale", "translate", "fliplr", "hsv_h", "hsv_s", "hsv_v"), 0.0)


def check(
    data: str | Path | None = None, task: str = "detect", project: str | Path | None = None, name: str = "check"
) -> Report:
    """Print a summary of `data` and write it as one HTML page. On `faults`, the command exits with status 1."""
    if not data:
        raise TemporalError("check needs data=clips.yaml.")
    corpus = Corpus.load(str(data), task=one_of("task", task, TASKS))
    folder = get_save_dir(SimpleNamespace(project=project, name=name, task=task, mode="", exist_ok=False))
    report = Report(str(data), dict(corpus.data["names"]), folder / "check.html")
    splits: dict[str, Surveyed] = {}
    for split in filter(corpus.data.get, SPLITS):
        try:
            splits[split] = [(clip, survey(clip)) for clip in TQDM(corpus.clips(split), desc=f"Looking at {split}")]
        except TemporalError as error:
            report.faults.append(str(error))
    for split, surveyed in splits.items():
        report.rows += [_row(corpus, split, *each) for each in surveyed]
        report.faults += _shifts(split, surveyed)
        report.notes += _notes(split, surveyed)
        report.objects[split] = Counter(
            int(c) for clip, _ in surveyed for b in clip.labels.frames.values() for c in b[:, 0]
        )
    for first, second in combinations(splits, 2):
        report.faults += find_leaks(first, splits[first], second, splits[second])
    if "train" in splits:
        try:
            _suggest(corpus, list(splits), report)
        except TemporalError as error:
            report.faults.append(str(error))
    report.save()
    LOGGER.info(f"\n{report}")
    return report


def _row(corpus: Corpus, split: str, labelled: LabelledClip, found: Survey) -> ClipRow:
    clip, frames = labelled.clip, labelled.labels.frames
    with_boxes = [number for number, boxes in frames.items() if len(boxes)]
    sides = [side for n in with_boxes for side in np.sqrt(frames[n][:, 3] * frames[n][:, 4] * np.prod(clip.shape))]
    speeds = [
        speed for number in with_boxes[:: len(with_boxes) // 200 + 1] for speed in speeds_from_labels(labelled, number)
    ]
    return ClipRow(
        split=split,
        name=corpus.name_of(labelled),
        shape=clip.shape,
        fps=clip.fps,
        labelled=len(with_boxes),
        background=len(frames) - len(with_boxes),
        context=len(labelled.numbers) - len(frames),
        object_side=float(median(sides)) if sides else None,
        object_speed=median(speeds) if speeds else None,
        camera_motion=found.camera_motion,
        repeats=found.repeats,
        gaps=len(_gaps(labelled)),
        label_lag=label_lag(found.lag_votes),
    )


def _gaps(labelled: LabelledClip) -> list[int]:
    """The frames that come after missing images, or after a pause in a video's timestamps."""
    times = getattr(labelled.clip, "seconds", labelled.clip.numbers)
    steps = [later - earlier for earlier, later in pairwise(times)]
    usual = median(steps or [0])
    return [number for number, step in zip(labelled.clip.numbers[1:], steps, strict=True) if step > 1.75 * usual]


def _shifts(split: str, surveyed: Surveyed) -> list[str]:
    """Clips whose labels fit other frames better. Short clips may only show it together."""
    suspects = [(str(clip.clip.path), found.lag_votes) for clip, found in surveyed if label_lag(found.lag_votes)]
    together: Counter[int] = sum((found.lag_votes for _, found in surveyed), Counter())
    faults = []
    for name, votes in [(f"All of {split}", together)] if len(suspects) != 1 and label_lag(together) else suspects:
        lag = label_lag(votes) or 0
        fix = f"Add {lag} to" if lag > 0 else f"Subtract {-lag} from"
        faults.append(
            f"{name}: the labels look shifted in time. {votes[lag]} of {votes.total()} fast objects are at the label "
            f"of frame n in frame n{lag:+d}. {fix} the frame numbers, or correct first_frame."
        )
    return faults


def _notes(split: str, surveyed: Surveyed) -> list[str]:
    notes = []
    if repeating := [found for _, found in surveyed if len(found.repeats) > 0.05 * found.seen]:
        share = sum(len(found.repeats) for found in repeating) / sum(found.seen for found in repeating)
        notes.append(
            f"In {len(repeating)} clips, {share:.0%} of the frames repeat the one before. Use three frames or more."
        )
    if moving := sum(found.camera_motion > _MOVING_CAMERA for _, found in surveyed):
        notes.append(f"The camera moves in {moving} of {len(surveyed)} clips. Train on such clips, or with shake=0.6.")
    if skips := [f"{clip.clip.path} before frame {gaps[0]}" for clip, _ in surveyed if (gaps := _gaps(clip))]:
        notes.append(f"{len(skips)} clips skip frames, such as {skips[0]}.")
    return [f"{split}: {note}" for note in notes]


def _suggest(corpus: Corpus, splits: list[str], report: Report) -> None:
    """Fill in the training command and a picture of its windows. Stills that cannot fill them are refused here."""
    keys: dict[str, Any] = {"step": (step := choose_step(corpus)), **advised_keys(corpus)}
    imgsz = keys["imgsz"]
    model = f"yolo26n{_MODEL_SUFFIXES[corpus.context.task]}.pt"
    words = ["yolo-temporal", "train", f"model={model}", f"data={corpus.file}"]
    report.command = shlex.join(words + [f"{key}={value}" for key, value in keys.items()])

    window = Window.from_keys({"step": step}).counted_at(corpus.training_rate)
    args = get_cfg(overrides={**_NO_AUGMENTATION, "imgsz": imgsz, "augmentations": [], "task": corpus.context.task})
    options = Options(crop=int(np.clip(6 * object_share(corpus) * imgsz, 64, imgsz)))
    for split in splits:
        dataset = TemporalDataset(
            corpus, split, window, options, args, train=True, rect=False, batch=8, stride=32, most=8
        )
        report.pictures[split] = draw_windows(dataset.collate_fn([dataset[i] for i in range(len(dataset))]), window)
