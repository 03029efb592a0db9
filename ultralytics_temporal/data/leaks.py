"""Footage that two splits share, which makes the scores on the second too good."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from ultralytics.utils.metrics import box_iou
from ultralytics.utils.ops import xywh2xyxy

from ..clips.likeness import Sketches
from .labelled import LabelledClip
from .survey import Surveyed

_SAME_PICTURE = 1.0  # root mean square between sketches, in grey levels
_SAME_CELL = 8
_SAME_PLACE = 0.7  # IoU
_MOST_PROBES = 2000
_BLOCK = 4096  # frames compared at once


class _Frame(NamedTuple):
    labelled: LabelledClip
    number: int
    sketch: np.ndarray

    @property
    def corners(self) -> torch.Tensor:
        return xywh2xyxy(torch.from_numpy(self.labelled.labels.frames[self.number][:, 1:]))


def find_leaks(first: str, ours: Surveyed, second: str, theirs: Surveyed) -> list[str]:
    """A message for each clip in both splits, and for each pair of clips with a frame in common."""
    spans = {clip.clip.path.resolve(): clip.numbers for clip, _ in ours}
    advice = f"Scores on {second} will be too good. Keep each recording in one split."
    faults, probes = [], []
    for clip, found in theirs:
        span = spans.get(clip.clip.path.resolve())
        if span and span[0] <= clip.numbers[-1] and clip.numbers[0] <= span[-1]:
            faults.append(f"{clip.clip.path} is in both {first} and {second}. {advice}")
        elif not span:
            probes += _frames([(clip, found)])
    examples: dict[tuple[Path, Path], tuple[int, int]] = {}
    for probe, twin in _twins(probes[:: len(probes) // _MOST_PROBES + 1], _frames(ours)):
        examples.setdefault((probe.labelled.clip.path, twin.labelled.clip.path), (probe.number, twin.number))
    return faults + [
        f"Frame {number} of {path} ({second}) is nearly the same picture as "
        f"frame {other_number} of {other} ({first}). {advice}"
        for (path, other), (number, other_number) in examples.items()
    ]


def _frames(surveyed: Surveyed) -> list[_Frame]:
    return [_Frame(clip, number, sketch) for clip, found in surveyed for number, sketch in found.sketches.items()]


def _twins(probes: list[_Frame], frames: list[_Frame]) -> Iterator[tuple[_Frame, _Frame]]:
    """Pairs with the same picture and an object in the same place: a fixed camera alone makes no leak."""
    for start in range(0, len(frames) if probes else 0, _BLOCK):
        block = frames[start : start + _BLOCK]
        distances = Sketches([p.sketch for p in probes]).distances(Sketches([f.sketch for f in block]))
        for index in np.flatnonzero(distances.min(axis=1) < _SAME_PICTURE):
            probe, nearest = probes[index], block[distances[index].argmin()]
            alike = np.ptp(probe.sketch.astype(int) - nearest.sketch) <= _SAME_CELL
            if alike and box_iou(probe.corners, nearest.corners).max() > _SAME_PLACE:
                yield probe, nearest
